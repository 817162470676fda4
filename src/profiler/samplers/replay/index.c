#include "profiler/samplers/replay/index.h"

#include <errno.h>

#include "base/must.h"
#include "format/profiler/perf/walk.h"

enum { MAX_SIDE_BAND = 10000000 };

/* More than this many are counted before they are kept, so that a file over the limit costs little memory. */
enum { FEW_SIDE_BAND = 200000 };

struct pass {
    struct jitscope_replay_index *index;
    struct jitscope_error *error;
    uint64_t sample_count;
    size_t side_band_count;
    size_t most_side_band_kept;
    bool has_true_times;
};

static struct jitscope_event_totals *totals_of(struct jitscope_replay_index *index, size_t event) {
    while (index->events.count <= event)
        JITSCOPE_MUST_APPEND(&index->events, (struct jitscope_event_totals){0});
    return &index->events.items[event];
}

static void note_sign_of_life(struct jitscope_replay_index *index, pid_t pid, uint64_t time) {
    if (time >= jitscope_table_get(&index->last_signs, (uint32_t)pid))
        jitscope_must_succeed(jitscope_table_put(&index->last_signs, (uint32_t)pid, time + 1));
}

static void count_sample(struct pass *pass, size_t event, const struct jitscope_perf_record *record) {
    struct jitscope_replay_index *index = pass->index;
    if (pass->sample_count++ % JITSCOPE_REPLAY_STRETCH == 0)
        JITSCOPE_MUST_APPEND(&index->watermarks, UINT64_MAX);
    uint64_t *watermark = &index->watermarks.items[index->watermarks.count - 1];
    *watermark = JITSCOPE_MIN(*watermark, record->time);
    struct jitscope_event_totals *totals = totals_of(index, event);
    totals->has_unequal_periods |= totals->samples++ > 0 && totals->period != record->sample.period;
    totals->period = record->sample.period;
    totals->periods += (double)record->sample.period;
    totals->has_callers |= record->sample.has_callers;
    totals->has_branches |= record->sample.branch_count > 1;
    if (record->pid > 0) {
        jitscope_must_succeed(jitscope_table_put(&index->sampled_pids, (uint32_t)record->pid, true));
        note_sign_of_life(index, record->pid, record->time);
    }
}

static uint64_t key_of_chain(const struct jitscope_perf_record *record) {
    return jitscope_hash_u64(record->sample.cookie) + (uint32_t)record->tid;
}

/* It may be anywhere in the file, since the thread may sleep or move to another CPU before it leaves the
 * kernel. */
static void keep_deferred_chain(struct jitscope_replay_index *index,
                                const struct jitscope_perf_record *record) {
    const struct jitscope_perf_sample *sample = &record->sample;
    uint32_t number =
        jitscope_strings_add(&index->chains, sample->chain, sample->chain_length * sizeof *sample->chain);
    jitscope_must_succeed(number ? jitscope_table_put(&index->deferred_chains, key_of_chain(record), number)
                                 : -ENOMEM);
}

struct jitscope_string jitscope_replay_index_deferred_chain(const struct jitscope_replay_index *index,
                                                            const struct jitscope_perf_record *record) {
    uint64_t number = jitscope_table_get(&index->deferred_chains, key_of_chain(record));
    return number ? index->chains.list.items[number - 1] : (struct jitscope_string){0};
}

static const char *keep(struct jitscope_replay_index *index, const void *bytes, size_t size) {
    return jitscope_must_have(jitscope_strings_intern_bytes(&index->texts, bytes, size));
}

static void keep_side_band(struct jitscope_replay_index *index, struct jitscope_perf_record record) {
    if (record.kind == JITSCOPE_PERF_MAPPING || jitscope_perf_record_maps_kernel(&record)) {
        struct jitscope_perf_mapping *mapping = &record.mapping;
        mapping->path = keep(index, mapping->path, strlen(mapping->path));
        if (mapping->build_id)
            mapping->build_id = (const uint8_t *)keep(index, mapping->build_id, mapping->build_id_size);
    }
    if (record.kind == JITSCOPE_PERF_EXEC || record.kind == JITSCOPE_PERF_RENAME)
        record.name = keep(index, record.name, strlen(record.name));
    /* Nothing says which mappings came after an exec without a time, so all are kept, as perf keeps them. */
    if (record.kind == JITSCOPE_PERF_EXEC && !record.has_time)
        record.kind = JITSCOPE_PERF_RENAME;
    if (record.kind != JITSCOPE_PERF_EXIT)
        note_sign_of_life(index, record.pid, record.time);
    if (record.kind == JITSCOPE_PERF_FORK)
        note_sign_of_life(index, record.parent.pid, record.time);
    record.id = index->side_band.count; /* to keep the order of equal times */
    JITSCOPE_MUST_APPEND(&index->side_band, record);
}

/* Times that were made up count only if there are no others. */
static void extend_run(struct pass *pass, const struct jitscope_perf_record *record) {
    struct jitscope_replay_index *index = pass->index;
    if (record->time == 0)
        return;
    if (record->has_time && !pass->has_true_times)
        index->start = record->time;
    pass->has_true_times |= record->has_time;
    if (record->has_time == pass->has_true_times)
        index->start = JITSCOPE_MIN(index->start, record->time);
    index->end = JITSCOPE_MAX(index->end, record->time);
}

static int take_record(struct pass *pass, size_t event, const struct jitscope_perf_record *record) {
    struct jitscope_replay_index *index = pass->index;
    extend_run(pass, record);
    if (record->kind == JITSCOPE_PERF_SAMPLE)
        count_sample(pass, event, record);
    else if (record->kind == JITSCOPE_PERF_DEFERRED_CHAIN)
        keep_deferred_chain(index, record);
    else if (record->kind == JITSCOPE_PERF_LOSS_OF_EVENT)
        totals_of(index, event)->lost_samples += record->lost;
    else if (record->kind == JITSCOPE_PERF_LOSS_IN_RING)
        index->lost_records += record->lost;
    else if (record->pid <= 0 && !jitscope_perf_record_maps_kernel(record))
        return 0;
    else if (++pass->side_band_count > MAX_SIDE_BAND)
        return jitscope_error_set(pass->error, -E2BIG,
                                  "it has over 10 million mappings, forks and exits; record for less time");
    else if (pass->side_band_count <= pass->most_side_band_kept)
        keep_side_band(index, *record);
    return 0;
}

/* Returns 1 if the index is whole, 0 if there were more side-band records than that, or a negative errno. */
static int scan(struct jitscope_perf_file *file, size_t most_side_band_kept, struct jitscope_error *error,
                struct jitscope_replay_index *index_out) {
    *index_out = (struct jitscope_replay_index){.start = UINT64_MAX, .end = 1};
    struct pass pass = {.index = index_out, .error = error, .most_side_band_kept = most_side_band_kept};
    struct jitscope_perf_walk *walk = jitscope_must_have(jitscope_perf_walk_begin(file));
    struct jitscope_perf_record record;
    size_t event;
    int result;
    while ((result = jitscope_perf_walk_next(walk, error, &event, &record)) > 0 &&
           (result = take_record(&pass, event, &record)) == 0)
        continue;
    jitscope_perf_walk_end(walk);
    return result < 0 ? result : pass.side_band_count <= most_side_band_kept;
}

static int compare_side_band(const void *left, const void *right) {
    const struct jitscope_perf_record *a = left, *b = right;
    return a->time != b->time ? JITSCOPE_COMPARE(a->time, b->time) : JITSCOPE_COMPARE(a->id, b->id);
}

static void note_life(struct jitscope_replay_index *index, const struct jitscope_perf_record *record) {
    uint32_t pid = (uint32_t)record->pid;
    bool is_fork = record->kind == JITSCOPE_PERF_FORK && record->pid != record->parent.pid;
    if (is_fork)
        jitscope_must_succeed(jitscope_table_put(&index->parent_pids, (uint32_t)record->parent.pid, true));
    if ((is_fork || record->kind == JITSCOPE_PERF_EXEC) && record->time &&
        !jitscope_table_get(&index->births, pid))
        jitscope_must_succeed(jitscope_table_put(&index->births, pid, record->time));
    if (record->kind == JITSCOPE_PERF_EXIT && record->pid == record->tid)
        jitscope_must_succeed(jitscope_table_put(&index->ended_pids, pid, true));
}

/* A process is still sampled after its exit is reported, and may have threads whose start was not. So its
 * mappings are kept for as long as anything needs them. */
static void put_side_band_in_order(struct jitscope_replay_index *index) {
    for (size_t i = 0; i < index->side_band.count; i++) {
        struct jitscope_perf_record *record = &index->side_band.items[i];
        if (record->kind == JITSCOPE_PERF_EXIT)
            record->time =
                JITSCOPE_MAX(record->time, jitscope_table_get(&index->last_signs, (uint32_t)record->pid));
    }
    JITSCOPE_ARRAY_SORT(&index->side_band, compare_side_band);
}

int jitscope_replay_index_read(struct jitscope_perf_file *file, struct jitscope_error *error,
                               struct jitscope_replay_index *index_out) {
    struct jitscope_replay_index *index = index_out;
    int result = scan(file, FEW_SIDE_BAND, error, index);
    if (result == 0) {
        jitscope_replay_index_free(index);
        result = scan(file, MAX_SIDE_BAND, error, index);
    }
    if (result < 0)
        return result;
    const char *machine = file->features.machine;
    index->arch = machine && *machine ? jitscope_arch_named(machine) : jitscope_arch_native();
    if (!index->arch)
        return jitscope_error_set(error, -ENOTSUP,
                                  "it was recorded on %s, and only " JITSCOPE_ARCH_TITLES " is supported",
                                  machine);
    if (file->features.is_part_of_folder && file->parts.count == 1)
        return jitscope_error_set(error, -ENOENT,
                                  "its samples are in other files; give the whole folder that perf wrote");
    index->start = JITSCOPE_MIN(index->start, index->end);
    put_side_band_in_order(index);
    for (size_t i = 0; i < index->side_band.count; i++)
        note_life(index, &index->side_band.items[i]);
    for (size_t i = index->watermarks.count; i-- > 1;)
        index->watermarks.items[i - 1] =
            JITSCOPE_MIN(index->watermarks.items[i - 1], index->watermarks.items[i]);
    for (size_t i = 0; i < file->events.count; i++)
        totals_of(index, i)->name = jitscope_must_have(jitscope_perf_file_name_event(file, i));
    return 0;
}

void jitscope_replay_index_free(struct jitscope_replay_index *index) {
    free(index->events.items);
    free(index->side_band.items);
    free(index->watermarks.items);
    jitscope_table_free(&index->deferred_chains);
    jitscope_strings_free(&index->chains);
    jitscope_table_free(&index->sampled_pids);
    jitscope_table_free(&index->parent_pids);
    jitscope_table_free(&index->ended_pids);
    jitscope_table_free(&index->births);
    jitscope_table_free(&index->last_signs);
    jitscope_strings_free(&index->texts);
}
