#include "profiler/store/stacks.h"

#include <math.h>

enum { LOOK_AHEAD = 64 };

/* One frame of a thread's previous sample in the block. */
struct step {
    uint32_t number;
    struct jitscope_site_answer answer; /* with the times for which it and all before it hold */
};

struct jitscope_stack_path {
    JITSCOPE_ARRAY(struct step) steps;
};

void jitscope_stack_namer_free(struct jitscope_stack_namer *stacks) {
    jitscope_namer_free(&stacks->namer);
    jitscope_positions_free(&stacks->positions);
    free(stacks->paths.items);
    free(stacks->active.items);
    *stacks = (struct jitscope_stack_namer){0};
}

static struct step *steps_of(struct jitscope_stack_namer *stacks, uint32_t thread, size_t depth) {
    while (stacks->paths.count <= thread)
        JITSCOPE_MUST_APPEND(&stacks->paths, (struct jitscope_stack_path){0});
    struct jitscope_stack_path *path = &stacks->paths.items[thread];
    if (!path->steps.items)
        JITSCOPE_MUST_APPEND(&stacks->active, thread);
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&path->steps, depth));
    return path->steps.items;
}

static void forget_paths(struct jitscope_stack_namer *stacks) {
    for (size_t i = 0; i < stacks->active.count; i++) {
        struct jitscope_stack_path *path = &stacks->paths.items[stacks->active.items[i]];
        free(path->steps.items);
        *path = (struct jitscope_stack_path){0};
    }
    stacks->active.count = 0;
}

static void weigh_old(const struct jitscope_catalog *catalog, uint32_t leaf,
                      struct jitscope_sample_head *head) {
    const struct jitscope_recording *recording = catalog->recording;
    uint32_t compilation = recording->sites.items[leaf].compilation;
    double exact = (double)head->weight * catalog->old_weight_unit + 0.5;
    head->weight = (uint64_t)JITSCOPE_MAX(JITSCOPE_MIN(exact, (double)JITSCOPE_MAX_WEIGHT), 1);
    if (compilation != JITSCOPE_NONE &&
        recording->compilations.items[compilation].frame_kind == JITSCOPE_FRAME_KERNEL)
        head->flags |= JITSCOPE_STATE_KERNEL << JITSCOPE_SAMPLE_STATE_SHIFT;
    if (jitscope_recording_is_timed(recording))
        head->flags &= ~(unsigned)JITSCOPE_SAMPLE_COUNTS_EVENTS;
}

static inline void add_to_totals(const struct jitscope_catalog *catalog,
                                 const struct jitscope_sample_head *head,
                                 const struct jitscope_site_answer *leaf, struct jitscope_doubts *doubts) {
    struct jitscope_recording *recording = catalog->recording;
    enum jitscope_sample_state state = jitscope_sample_head_measure(head).state;
    uint64_t weight = head->weight;
    if (!jitscope_catalog_wants_state(catalog, state))
        return;
    recording->total_weight += weight;
    recording->state_weights[state] += weight;
    if (recording->period >= 1 && (double)weight != recording->period && !recording->has_unequal_periods)
        recording->has_unequal_periods = fmod((double)weight, recording->period) != 0;
    doubts->cut_short += head->flags & JITSCOPE_SAMPLE_CUT_SHORT ? weight : 0;
    if (leaf->doubt && jitscope_state_is_on_cpu(state))
        jitscope_doubts_add(doubts, recording, head->thread, *leaf, weight);
}

/* Appends the sites that differ from the previous sample's, and returns the answer for the innermost. */
static const struct jitscope_site_answer *name_stack(struct jitscope_stack_namer *stacks,
                                                     const uint32_t *numbers,
                                                     struct jitscope_sample_head *head,
                                                     struct jitscope_sample_block *named) {
    uint32_t depth = head->shared_count + head->new_count;
    int64_t time = (int64_t)head->time;
    struct step *steps = steps_of(stacks, head->thread, depth);
    for (uint32_t i = 0; i < head->new_count; i++)
        steps[head->shared_count + i].number = numbers[i];
    /* An address that is shared may have got other code since. */
    while (head->shared_count > 0 && !jitscope_site_answer_holds(&steps[head->shared_count - 1].answer, time))
        head->shared_count--;
    head->new_count = depth - head->shared_count;

    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&named->frames, named->frames.count + head->new_count));
    for (uint32_t i = head->shared_count; i < depth; i++) {
        struct jitscope_site_answer answer =
            *jitscope_positions_answer(&stacks->positions, &stacks->namer, steps[i].number, time);
        if (i > 0) {
            answer.valid_from = JITSCOPE_MAX(answer.valid_from, steps[i - 1].answer.valid_from);
            answer.valid_until = JITSCOPE_MIN(answer.valid_until, steps[i - 1].answer.valid_until);
        }
        steps[i].answer = answer;
        named->frames.items[named->frames.count++] = answer.site;
    }
    return &steps[depth - 1].answer;
}

static void name_by_time(struct jitscope_stack_namer *stacks, const struct jitscope_sample_block *numbered,
                         struct jitscope_doubts *doubts, struct jitscope_sample_block *named) {
    const struct jitscope_catalog *catalog = stacks->namer.catalog;
    const union jitscope_packed_head *packed = numbered->heads.items;
    struct jitscope_sample_head stored = {0};
    jitscope_sample_block_clear(named);
    for (size_t next = 0, fetched = 0; next < numbered->frames.count; next += stored.new_count) {
        packed = jitscope_packed_head_read(packed, &stored);
        for (; fetched < JITSCOPE_MIN(next + stored.new_count + LOOK_AHEAD, numbered->frames.count);
             fetched++)
            JITSCOPE_FETCH_AHEAD(&stacks->positions.answers.items[numbered->frames.items[fetched]]);
        struct jitscope_sample_head head = stored;
        const struct jitscope_site_answer *leaf =
            name_stack(stacks, numbered->frames.items + next, &head, named);
        if (catalog->reader.version == 1)
            weigh_old(catalog, leaf->site, &head);
        jitscope_sample_block_add_head(named, &head);
        if (doubts)
            add_to_totals(catalog, &head, leaf, doubts);
    }
    forget_paths(stacks);
}

/* No sampled code came or went during the block, so a frame's site does not depend on its sample. */
static void name_steady(const struct jitscope_stack_namer *stacks, struct jitscope_sample_block *block,
                        struct jitscope_doubts *doubts) {
    const uint32_t *sites = stacks->positions.steady_sites.items;
    const union jitscope_packed_head *packed = block->heads.items;
    struct jitscope_sample_head head = {0};
    for (size_t next = 0; doubts && next < block->frames.count;) {
        packed = jitscope_packed_head_read(packed, &head);
        next += head.new_count;
        uint32_t number = block->frames.items[next - 1];
        struct jitscope_site_answer leaf = {.site = sites[number],
                                            .doubt = stacks->positions.steady_doubts.items[number]};
        add_to_totals(stacks->namer.catalog, &head, &leaf, doubts);
    }
    for (size_t i = 0; i < block->frames.count; i++)
        block->frames.items[i] = sites[block->frames.items[i]];
}

const struct jitscope_sample_block *jitscope_stack_namer_name(struct jitscope_stack_namer *stacks,
                                                              struct jitscope_sample_block *block,
                                                              bool is_steady, struct jitscope_doubts *doubts,
                                                              struct jitscope_sample_block *spare) {
    const struct jitscope_catalog *catalog = stacks->namer.catalog;
    if (doubts)
        catalog->recording->duration = JITSCOPE_MAX(catalog->recording->duration, block->latest);
    if (catalog->reader.version == 1 || !is_steady) {
        name_by_time(stacks, block, doubts, spare);
        return spare;
    }
    name_steady(stacks, block, doubts);
    return block;
}
