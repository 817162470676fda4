#include "profiler/report/history.h"

#include "base/must.h"
#include "profiler/report/numbering.h"

static int compare_bodies(const void *left, const void *right) {
    const struct jitscope_compilation *a = ((const struct jitscope_compiled_body *)left)->compilation;
    const struct jitscope_compilation *b = ((const struct jitscope_compiled_body *)right)->compilation;
    if (a->function != b->function)
        return JITSCOPE_COMPARE(a->function, b->function);
    return a->loaded != b->loaded ? JITSCOPE_COMPARE(a->loaded, b->loaded) : JITSCOPE_COMPARE(a, b);
}

struct jitscope_history jitscope_history_make(const struct jitscope_selection *selection) {
    const struct jitscope_recording *recording = selection->recording;
    size_t body_count = recording->compilations.count, function_count = recording->functions.count;
    struct jitscope_history history = {
        jitscope_must_allocate(body_count, sizeof *history.bodies),
        jitscope_must_allocate(function_count + 1, sizeof *history.starts),
        jitscope_must_allocate(function_count, sizeof *history.inlined_self),
    };
    uint64_t *weights = jitscope_must_allocate(recording->sites.count, sizeof *weights);
    struct jitscope_sample_cursor cursor = {0};
    for (const struct jitscope_sample *sample; (sample = jitscope_selection_next(selection, &cursor));)
        weights[jitscope_sample_leaf(sample)] += jitscope_sample_weight(sample);
    for (uint32_t site = 0; site < recording->sites.count; site++) {
        const struct jitscope_frame *frame = jitscope_site_leaf(recording, site);
        uint32_t compilation = recording->sites.items[site].compilation;
        if (frame->inlined)
            history.inlined_self[frame->function] += weights[site];
        if (compilation != JITSCOPE_NONE) {
            history.bodies[compilation].samples += weights[site];
            history.bodies[compilation].self += frame->inlined ? 0 : weights[site];
        }
    }
    free(weights);

    for (size_t i = 0; i < body_count; i++) {
        history.bodies[i].compilation = &recording->compilations.items[i];
        history.starts[recording->compilations.items[i].function + 1]++;
    }
    for (size_t i = 0; i < function_count; i++)
        history.starts[i + 1] += history.starts[i];
    qsort(history.bodies, body_count, sizeof *history.bodies, compare_bodies);
    return history;
}

void jitscope_history_free(struct jitscope_history *history) {
    free(history->bodies);
    free(history->starts);
    free(history->inlined_self);
}

uint64_t jitscope_bodies_code_size(struct jitscope_bodies bodies) {
    uint64_t size = 0;
    for (size_t i = 0; i < bodies.count; i++)
        size += bodies.items[i].compilation->is_duplicate ? 0 : bodies.items[i].compilation->size;
    return size;
}

size_t jitscope_bodies_compiled(struct jitscope_bodies bodies) {
    size_t count = 0;
    for (size_t i = 0; i < bodies.count; i++)
        count += jitscope_compilation_is_jits(bodies.items[i].compilation);
    return count;
}

/* Numbers each tier from 1, in order of first use. */
static uint32_t tier_number(struct jitscope_table *numbers, const struct jitscope_compiled_body *body) {
    return jitscope_number_of(numbers, (uintptr_t)body->compilation->tier);
}

static uint64_t hash_of_isolate(const struct jitscope_compilation *compilation) {
    return jitscope_hash_u64(jitscope_table_pair(compilation->pid, compilation->isolate));
}

/* A runtime's stubs may share a name, and each loop of a function may get an entry of its own. */
static bool compiles_whole_function(const struct jitscope_compilation *compilation) {
    return jitscope_compilation_is_jits(compilation) && compilation->owner == JITSCOPE_OWNER_PROGRAM &&
           compilation->frame_kind != JITSCOPE_FRAME_INTERPRETED && !compilation->is_osr;
}

/* A reader of memory may have had to forget code, and a perf map may list what a process shares once more. */
static bool is_seen_again(struct jitscope_table *seen, const struct jitscope_compilation *compilation) {
    if (compilation->route != JITSCOPE_ROUTE_MEMORY &&
        (compilation->route != JITSCOPE_ROUTE_PERF_MAP || compilation->isolate))
        return false;
    uint64_t place =
        jitscope_hash_u64(hash_of_isolate(compilation) ^ compilation->address) ^ compilation->size;
    bool is_known = jitscope_table_get(seen, place);
    jitscope_must_succeed(jitscope_table_put(seen, place, true));
    return is_known;
}

uint32_t jitscope_bodies_repeats(struct jitscope_bodies bodies) {
    struct jitscope_table counts = {0}, seen = {0};
    uint64_t most = 0;
    for (size_t i = 0; i < bodies.count; i++) {
        const struct jitscope_compilation *compilation = bodies.items[i].compilation;
        if (!compiles_whole_function(compilation) || is_seen_again(&seen, compilation))
            continue;
        uint64_t key = hash_of_isolate(compilation) ^ (uintptr_t)compilation->tier;
        uint64_t count = jitscope_add_to_total(&counts, key, 1);
        most = JITSCOPE_MAX(most, count);
    }
    jitscope_table_free(&seen);
    jitscope_table_free(&counts);
    return (uint32_t)most;
}

jitscope_tiers jitscope_bodies_tiers(struct jitscope_bodies bodies) {
    struct jitscope_table numbers = {0};
    jitscope_tiers tiers = {0};
    for (size_t i = 0; i < bodies.count; i++) {
        const struct jitscope_compiled_body *body = &bodies.items[i];
        if (body->compilation->route == JITSCOPE_ROUTE_BINARY ||
            (body->compilation->is_duplicate && !body->samples))
            continue;
        uint32_t index = tier_number(&numbers, body) - 1;
        if (index >= tiers.count)
            JITSCOPE_MUST_APPEND(&tiers, (struct jitscope_tier){.name = body->compilation->tier});
        struct jitscope_tier *tier = &tiers.items[index];
        tier->compilations++;
        tier->code_size += body->compilation->size;
        tier->self += body->self;
    }
    jitscope_table_free(&numbers);
    return tiers;
}
