#include "profiler/store/stacks.h"

#include <math.h>

#include "profiler/store/texts.h"

enum { LOOK_AHEAD = 64, POSITIONS_AT_ONCE = 4096 };

/* One frame of a thread's previous sample in the block. */
union step {
    struct jitscope_position position; /* while numbering */
    struct {
        uint32_t number;
        struct jitscope_site_answer answer; /* with the times for which it and all before it hold */
    };
};

struct jitscope_stack_path {
    JITSCOPE_ARRAY(union step) steps;
    struct jitscope_space *space;
};

void jitscope_stack_namer_free(struct jitscope_stack_namer *stacks) {
    jitscope_namer_free(&stacks->namer);
    jitscope_positions_free(&stacks->positions);
    jitscope_table_free(&stacks->threads);
    free(stacks->paths.items);
    free(stacks->active.items);
    *stacks = (struct jitscope_stack_namer){0};
}

static struct jitscope_stack_path *path_of(struct jitscope_stack_namer *stacks, uint32_t thread,
                                           size_t depth) {
    struct jitscope_stack_path *path = &stacks->paths.items[thread];
    if (!path->steps.items)
        JITSCOPE_MUST_APPEND(&stacks->active, thread);
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&path->steps, depth));
    return path;
}

static void forget_paths(struct jitscope_stack_namer *stacks) {
    for (size_t i = 0; i < stacks->active.count; i++) {
        struct jitscope_stack_path *path = &stacks->paths.items[stacks->active.items[i]];
        free(path->steps.items);
        *path = (struct jitscope_stack_path){0};
    }
    stacks->active.count = 0;
}

static void clear(struct jitscope_sample_block *block) {
    jitscope_buffer_clear(&block->heads);
    block->frames.count = 0;
}

/* ---- Numbering ---- */

/* The positions that are still to be numbered and added to the block. */
struct batch {
    size_t count;
    struct jitscope_position positions[POSITIONS_AT_ONCE + JITSCOPE_MAX_STACK_DEPTH];
    int64_t times[POSITIONS_AT_ONCE + JITSCOPE_MAX_STACK_DEPTH];
};

static void end_batch(struct jitscope_stack_namer *stacks, struct batch *batch,
                      struct jitscope_sample_block *block) {
    if (batch->count == 0)
        return;
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&block->frames, block->frames.count + batch->count));
    jitscope_positions_number(&stacks->positions, batch->positions, batch->times, batch->count,
                              block->frames.items + block->frames.count);
    block->frames.count += batch->count;
    batch->count = 0;
}

static const char *thread_name(struct jitscope_catalog *catalog, uint32_t pid, uint32_t tid) {
    const char *name = jitscope_table_get_pointer(&catalog->thread_names, jitscope_table_pair(pid, tid));
    return name ? name : jitscope_recording_text(catalog->recording, "");
}

static uint32_t thread_of(struct jitscope_stack_namer *stacks, uint32_t pid, uint32_t tid) {
    struct jitscope_catalog *catalog = stacks->namer.catalog;
    uint64_t number = jitscope_table_get(&stacks->threads, jitscope_table_pair(pid, tid));
    if (!number) {
        JITSCOPE_MUST_APPEND(&stacks->paths, (struct jitscope_stack_path){0});
        JITSCOPE_MUST_APPEND(&catalog->recording->threads,
                             (struct jitscope_thread){thread_name(catalog, pid, tid),
                                                      thread_name(catalog, pid, pid), pid, tid});
        number = stacks->paths.count;
        jitscope_must_succeed(jitscope_table_put(&stacks->threads, jitscope_table_pair(pid, tid), number));
    }
    return (uint32_t)(number - 1);
}

/* Fails the reader if the frame is in a function that the catalog does not have. */
static inline struct jitscope_position read_position(const struct jitscope_catalog *catalog,
                                                     struct jitscope_space *space,
                                                     struct jitscope_reader *body) {
    struct jitscope_raw_frame frame = jitscope_sample_read_frame(body);
    if (!frame.code)
        return (struct jitscope_position){frame.position, space, JITSCOPE_NONE, true};
    uint32_t code = jitscope_code_map_code(&catalog->map, frame.code);
    body->failed |= code == JITSCOPE_NONE || frame.position >= catalog->entries.items[code].size;
    if (body->failed || !(jitscope_catalog_provenance(catalog, code)->flags & JITSCOPE_CODE_IS_UNREAD_FILE))
        return (struct jitscope_position){frame.position, NULL, code, false};
    return (struct jitscope_position){jitscope_catalog_range(catalog, code, 0).address + frame.position,
                                      space, code, true};
}

/* Turns the record's head into the block's. */
static bool read_stack(struct jitscope_stack_namer *stacks, struct jitscope_reader body,
                       struct jitscope_sample_head *head, struct batch *batch) {
    struct jitscope_catalog *catalog = stacks->namer.catalog;
    uint32_t thread = thread_of(stacks, head->pid, head->tid), depth = head->shared_count + head->new_count;
    struct jitscope_stack_path *path = path_of(stacks, thread, depth);
    struct jitscope_space *space = jitscope_code_map_space(&catalog->map, head->pid, (int64_t)head->time);
    union step *steps = path->steps.items;
    if (head->shared_count > path->steps.count)
        return false;

    /* A thread can share addresses with its previous sample across an exec. */
    uint32_t shared = space == path->space ? head->shared_count : 0;
    size_t count = batch->count;
    for (uint32_t i = shared; i < head->shared_count; i++) {
        if (steps[i].position.is_address)
            steps[i].position.space = space;
        batch->positions[count++] = steps[i].position;
    }
    for (uint32_t i = head->shared_count; i < depth; i++)
        batch->positions[count++] = steps[i].position = read_position(catalog, space, &body);
    if (body.failed)
        return false;
    while (batch->count < count)
        batch->times[batch->count++] = (int64_t)head->time;
    path->space = space;
    path->steps.count = depth;
    head->pid = 0;
    head->tid = thread;
    head->shared_count = shared;
    head->new_count = depth - shared;
    return true;
}

bool jitscope_stack_namer_number(struct jitscope_stack_namer *stacks, struct jitscope_reader records,
                                 struct jitscope_sample_block *block) {
    struct batch *batch = jitscope_must_have(malloc(sizeof *batch));
    struct jitscope_sample_head stored = {0}, previous = {0};
    struct jitscope_reader body;
    batch->count = 0;
    clear(block);
    for (unsigned type; (type = jitscope_record_next(&records, &body));) {
        if (type != JITSCOPE_RECORD_SAMPLE)
            continue;
        jitscope_sample_read_head(&body, stacks->namer.catalog->reader.version, &stored);
        struct jitscope_sample_head head = stored;
        if ((records.failed = body.failed || !read_stack(stacks, body, &head, batch)))
            break;
        jitscope_sample_put_head(&block->heads, &head, &previous);
        previous = head;
        if (batch->count >= POSITIONS_AT_ONCE)
            end_batch(stacks, batch, block);
    }
    end_batch(stacks, batch, block);
    forget_paths(stacks);
    free(batch);
    return !records.failed;
}

/* ---- Naming ---- */

static struct jitscope_measure measure_of_old(const struct jitscope_catalog *catalog, uint64_t count,
                                              uint32_t leaf) {
    const struct jitscope_recording *recording = catalog->recording;
    uint32_t compilation = recording->sites.items[leaf].compilation;
    bool in_kernel = compilation != JITSCOPE_NONE &&
                     recording->compilations.items[compilation].frame_kind == JITSCOPE_FRAME_KERNEL;
    double exact = (double)count * catalog->old_weight_unit + 0.5;
    uint64_t weight = (uint64_t)JITSCOPE_MAX(JITSCOPE_MIN(exact, (double)JITSCOPE_MAX_WEIGHT), 1);
    bool is_timed = jitscope_recording_is_timed(recording);
    return (struct jitscope_measure){in_kernel ? JITSCOPE_STATE_KERNEL : JITSCOPE_STATE_USER,
                                     is_timed ? weight : 0, is_timed ? 0 : weight};
}

static void add_to_totals(const struct jitscope_catalog *catalog, const struct jitscope_sample_head *head,
                          struct jitscope_site_answer leaf, struct jitscope_doubts *doubts) {
    struct jitscope_recording *recording = catalog->recording;
    uint64_t weight = jitscope_measure_weight(head->measure);
    recording->duration = JITSCOPE_MAX(recording->duration, head->time);
    if (!jitscope_catalog_wants_state(catalog, head->measure.state))
        return;
    recording->total_weight += weight;
    recording->state_weights[head->measure.state] += weight;
    if (recording->period >= 1 && (double)weight != recording->period && !recording->has_unequal_periods)
        recording->has_unequal_periods = fmod((double)weight, recording->period) != 0;
    doubts->cut_short += head->cut_short ? weight : 0;
    if (leaf.doubt && jitscope_state_is_on_cpu(head->measure.state))
        jitscope_doubts_add(doubts, recording, head->tid, leaf, weight);
}

/* Appends the sites that differ from the previous sample's, and returns the answer for the innermost. */
static struct jitscope_site_answer name_stack(struct jitscope_stack_namer *stacks, const uint32_t *numbers,
                                              struct jitscope_sample_head *head,
                                              struct jitscope_sample_block *named) {
    uint32_t depth = head->shared_count + head->new_count;
    int64_t time = (int64_t)head->time;
    union step *steps = path_of(stacks, head->tid, depth)->steps.items;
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
    return steps[depth - 1].answer;
}

void jitscope_stack_namer_name(struct jitscope_stack_namer *stacks,
                               const struct jitscope_sample_block *numbered, struct jitscope_doubts *doubts,
                               struct jitscope_sample_block *named) {
    const struct jitscope_catalog *catalog = stacks->namer.catalog;
    struct jitscope_reader heads = jitscope_reader_over(numbered->heads.data, numbered->heads.size);
    struct jitscope_sample_head stored = {0}, previous = {0};
    clear(named);
    for (size_t next = 0, fetched = 0; jitscope_reader_left(&heads); next += stored.new_count) {
        jitscope_sample_read_head(&heads, JITSCOPE_RECORDING_VERSION, &stored);
        for (; fetched < JITSCOPE_MIN(next + stored.new_count + LOOK_AHEAD, numbered->frames.count);
             fetched++)
            __builtin_prefetch(&stacks->positions.answers.items[numbered->frames.items[fetched]]);
        struct jitscope_sample_head head = stored;
        struct jitscope_site_answer leaf = name_stack(stacks, numbered->frames.items + next, &head, named);
        if (catalog->reader.version == 1)
            head.measure = measure_of_old(catalog, head.measure.events, leaf.site);
        jitscope_sample_put_head(&named->heads, &head, &previous);
        previous = head;
        if (doubts)
            add_to_totals(catalog, &head, leaf, doubts);
    }
    forget_paths(stacks);
}
