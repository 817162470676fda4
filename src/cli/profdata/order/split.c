/* As in k-means, each function moves to the part that it would cost less in, until none does. A part's cost
 * is concave in its sums, so moving by its slopes never raises it. That is tried from a few starts on a
 * sample of the group, and the best slopes then sort every member. */
#include "cli/profdata/order/split.h"

#include "base/must.h"
#include "base/table.h"

enum { MOST_SAMPLED = 512, MOST_ROUNDS = 8 };

/* A larger group spans more pages, and is worth more starts. */
enum { FEWEST_STARTS = 2, MOST_STARTS = 12, MEMBERS_PER_START = 32 };

/* A part is at least this fraction of its group, which bounds the depth of the splitting. */
enum { SMALLEST_PART = 16 };

/* Each part is taken to hold this much of an average member too. A trace that it lacks would otherwise keep
 * out every function that has it. */
#define PRIOR_MEMBERS 0.5

struct sample {
    const struct jitscope_order_function *members[MOST_SAMPLED];
    bool parts[MOST_SAMPLED];
    size_t count, part_counts[2];
};

struct jitscope_order_splitter jitscope_order_splitter_create(const struct jitscope_proftrace *traces,
                                                              size_t count) {
    struct jitscope_order_splitter splitter = {.traces = traces};
    double **arrays[] = {&splitter.whole,       &splitter.parts[0], &splitter.parts[1], &splitter.slopes,
                         &splitter.best_slopes, &splitter.before,   &splitter.after};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(arrays); i++)
        *arrays[i] = jitscope_must_have(jitscope_arena_allocate(&splitter.arena, count + 1, sizeof(double)));
    return splitter;
}

void jitscope_order_splitter_free(struct jitscope_order_splitter *splitter) {
    jitscope_arena_free(&splitter->arena);
    free(splitter->used.items);
}

static void study(struct jitscope_order_splitter *splitter, const struct jitscope_order_function *function) {
    for (size_t i = 0; i < function->use_count; i++) {
        const struct jitscope_order_use *use = &function->uses[i];
        if (splitter->whole[use->trace] == 0)
            JITSCOPE_MUST_APPEND(&splitter->used, use->trace);
        splitter->whole[use->trace] += use->power;
    }
}

/* Every array is all zeros between two calls. */
static void forget(struct jitscope_order_splitter *splitter) {
    for (size_t i = 0; i < splitter->used.count; i++) {
        uint32_t trace = splitter->used.items[i];
        splitter->whole[trace] = splitter->parts[0][trace] = splitter->parts[1][trace] = 0;
        splitter->slopes[trace] = splitter->best_slopes[trace] = 0;
        splitter->before[trace] = splitter->after[trace] = 0;
    }
    splitter->used.count = 0;
}

static double power_in(const struct jitscope_order_function *function, uint32_t trace) {
    for (size_t i = 0; i < function->use_count; i++)
        if (function->uses[i].trace == trace)
            return function->uses[i].power;
    return 0;
}

/* The first start goes by urgency in all traces, and each other by that in one. */
static void start(struct jitscope_order_splitter *splitter, struct sample *sample, unsigned number) {
    uint64_t draw = jitscope_hash_u64(sample->members[0]->name_hash + number);
    uint32_t trace = splitter->used.items[draw % splitter->used.count];
    double all_urgency = 0, count = (double)sample->count;
    for (size_t i = 0; i < sample->count; i++)
        all_urgency += sample->members[i]->urgency;
    for (size_t i = 0; i < splitter->used.count; i++)
        splitter->parts[0][splitter->used.items[i]] = splitter->parts[1][splitter->used.items[i]] = 0;
    sample->part_counts[0] = sample->part_counts[1] = 0;
    for (size_t i = 0; i < sample->count; i++) {
        const struct jitscope_order_function *function = sample->members[i];
        bool part = sample->parts[i] = number ? power_in(function, trace) < splitter->whole[trace] / count
                                              : function->urgency < all_urgency / count;
        jitscope_order_add_powers(splitter->parts[part], function, 1);
        sample->part_counts[part]++;
    }
}

/* Returns the leaning of a function that no trace uses. */
static double find_slopes(struct jitscope_order_splitter *splitter, const struct sample *sample) {
    double offset = 0;
    for (size_t i = 0; i < splitter->used.count; i++) {
        uint32_t trace = splitter->used.items[i];
        double prior = PRIOR_MEMBERS * splitter->whole[trace] / (double)sample->count;
        splitter->slopes[trace] = 0;
        for (int part = 0; part < 2; part++) {
            double mean = (JITSCOPE_MAX(splitter->parts[part][trace], 0) + prior) /
                          ((double)sample->part_counts[part] + PRIOR_MEMBERS);
            double slope = jitscope_order_soft_maximum_slope(mean);
            double weight = (part ? -1 : 1) * (double)splitter->traces[trace].weight;
            splitter->slopes[trace] += weight * slope;
            offset += weight * (jitscope_order_soft_maximum(mean) - slope * mean);
        }
    }
    return offset;
}

static double leaning_of(const struct jitscope_order_function *function, const double *slopes,
                         double offset) {
    for (size_t i = 0; i < function->use_count; i++)
        offset += slopes[function->uses[i].trace] * function->uses[i].power;
    return offset;
}

/* Returns whether any moved. */
static bool move_members(struct jitscope_order_splitter *splitter, struct sample *sample, double offset) {
    bool moved = false;
    for (size_t i = 0; i < sample->count; i++) {
        bool part = leaning_of(sample->members[i], splitter->slopes, offset) >= 0;
        if (part == sample->parts[i])
            continue;
        jitscope_order_add_powers(splitter->parts[part], sample->members[i], 1);
        jitscope_order_add_powers(splitter->parts[!part], sample->members[i], -1);
        sample->part_counts[part]++;
        sample->part_counts[!part]--;
        sample->parts[i] = part;
        moved = true;
    }
    return moved;
}

static double cost_of(const struct jitscope_order_splitter *splitter, const struct sample *sample) {
    double cost = 0;
    for (int part = 0; part < 2; part++) {
        double count = (double)sample->part_counts[part];
        for (size_t i = 0; count > 0 && i < splitter->used.count; i++) {
            uint32_t trace = splitter->used.items[i];
            cost += (double)splitter->traces[trace].weight * count *
                    jitscope_order_soft_maximum(splitter->parts[part][trace] / count);
        }
    }
    return cost;
}

static void find_leanings(struct jitscope_order_splitter *splitter, struct jitscope_order_group group) {
    struct sample sample;
    sample.count = JITSCOPE_MIN(group.count, MOST_SAMPLED);
    for (size_t i = 0; i < sample.count; i++)
        study(splitter, sample.members[i] = &group.members[i * group.count / sample.count]);
    double least_cost = INFINITY, best_offset = 0;
    size_t starts = JITSCOPE_MIN(FEWEST_STARTS + group.count / MEMBERS_PER_START, MOST_STARTS);
    for (unsigned number = 0; number < starts; number++) {
        start(splitter, &sample, number);
        double offset = find_slopes(splitter, &sample);
        for (unsigned round = 0; round < MOST_ROUNDS && move_members(splitter, &sample, offset); round++)
            offset = find_slopes(splitter, &sample);
        double cost = cost_of(splitter, &sample);
        if (cost >= least_cost)
            continue;
        least_cost = cost;
        best_offset = offset;
        double *slopes = splitter->slopes;
        splitter->slopes = splitter->best_slopes;
        splitter->best_slopes = slopes;
    }
    for (size_t i = 0; i < group.count; i++)
        group.members[i].leaning = (float)leaning_of(&group.members[i], splitter->best_slopes, best_offset);
    forget(splitter);
}

int jitscope_order_by_urgency(const void *left, const void *right) {
    const struct jitscope_order_function *a = left, *b = right;
    return a->urgency != b->urgency ? JITSCOPE_COMPARE(b->urgency, a->urgency)
                                    : JITSCOPE_COMPARE(a->name_hash, b->name_hash);
}

static int by_leaning(const void *left, const void *right) {
    const struct jitscope_order_function *a = left, *b = right;
    return a->leaning != b->leaning ? JITSCOPE_COMPARE(a->leaning, b->leaning)
                                    : jitscope_order_by_urgency(a, b);
}

size_t jitscope_order_split(struct jitscope_order_splitter *splitter, struct jitscope_order_group group) {
    find_leanings(splitter, group);
    size_t first_count = 0, least = group.count / SMALLEST_PART + 1;
    for (size_t i = 0; i < group.count; i++) {
        struct jitscope_order_function function = group.members[i];
        if (function.leaning >= 0)
            continue;
        group.members[i] = group.members[first_count];
        group.members[first_count++] = function;
    }
    if (first_count >= least && group.count - first_count >= least)
        return first_count;
    qsort(group.members, group.count, sizeof *group.members, by_leaning);
    if (first_count == 0 || first_count == group.count)
        return group.count / 2;
    return first_count < least ? least : group.count - least;
}

/* Over a sample, and only for the traces being studied: any other costs both orders the same. */
static void add_means(const struct jitscope_order_splitter *splitter, struct jitscope_order_group group,
                      double *means) {
    size_t count = JITSCOPE_MIN(group.count, MOST_SAMPLED);
    for (size_t i = 0; i < count; i++) {
        const struct jitscope_order_function *function = &group.members[i * group.count / count];
        for (const struct jitscope_order_use *use = function->uses;
             use < function->uses + function->use_count; use++)
            if (splitter->whole[use->trace] > 0)
                means[use->trace] += use->power / (double)count;
    }
}

static double seam_cost(double mean, double other_mean) {
    return jitscope_order_soft_maximum((mean + other_mean) / 2);
}

bool jitscope_order_prefers_swap(struct jitscope_order_splitter *splitter, struct jitscope_order_group before,
                                 const struct jitscope_order_group parts[2],
                                 struct jitscope_order_group after) {
    for (int part = 0; part < 2; part++) {
        size_t count = JITSCOPE_MIN(parts[part].count, MOST_SAMPLED);
        for (size_t i = 0; i < count; i++)
            study(splitter, &parts[part].members[i * parts[part].count / count]);
        add_means(splitter, parts[part], splitter->parts[part]);
    }
    add_means(splitter, before, splitter->before);
    add_means(splitter, after, splitter->after);
    double gain = 0;
    for (size_t i = 0; i < splitter->used.count; i++) {
        uint32_t trace = splitter->used.items[i];
        double left = before.count ? splitter->before[trace] : 1, right = splitter->after[trace];
        double first = splitter->parts[0][trace], second = splitter->parts[1][trace];
        gain += (double)splitter->traces[trace].weight * (seam_cost(left, first) + seam_cost(second, right) -
                                                          seam_cost(left, second) - seam_cost(first, right));
    }
    forget(splitter);
    return gain > 0;
}
