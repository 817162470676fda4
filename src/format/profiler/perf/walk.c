#include "format/profiler/perf/walk.h"

#include <errno.h>

#include "base/clock.h"
#include "format/profiler/perf/stream.h"

enum { UPDATE_OF_NAME = 2, RECORDS_IN_A_TURN = 64 };

struct cursor {
    struct jitscope_perf_stream stream;
    uint64_t time; /* of its latest record */
    bool has_ended;
};

struct jitscope_perf_walk {
    struct jitscope_perf_file *file;
    struct jitscope_error *error;
    struct cursor *cursor; /* whose turn it is */
    int left_in_turn;
    uint64_t latest_time;

    /* A sample with a group's counts, of which `counts` has those that are yet to be given. */
    struct jitscope_perf_record group;
    bool group_is_inherited;
    struct jitscope_table counts; /* the latest of each counter */

    uint64_t aligned[(UINT16_MAX + 1) / sizeof(uint64_t)];
    struct cursor cursors[]; /* for each part */
};

static int damaged(const struct jitscope_perf_walk *walk, const char *expected) {
    return jitscope_perf_damaged(walk->error, walk->cursor->stream.offset, expected);
}

/* Where side-band records have no times, the file's order is all that places the samples among them. */
static void date(struct jitscope_perf_walk *walk, const struct perf_event_attr *event,
                 struct jitscope_perf_record *record) {
    uint64_t *time = &record->time;
    if (record->kind == JITSCOPE_PERF_KERNEL_MAPPING) { /* perf makes these up */
        *time = 0;
        return;
    }
    if (!record->has_time)
        *time = walk->latest_time + (event->sample_type & PERF_SAMPLE_TIME ? 1 : JITSCOPE_MICROSECOND);
    else if (!event->sample_id_all)
        *time = JITSCOPE_MAX(*time, walk->latest_time);
    /* Times are compared as signed numbers later. */
    walk->cursor->time = *time = JITSCOPE_MIN(*time, INT64_MAX / 2);
    walk->latest_time = JITSCOPE_MAX(walk->latest_time, *time);
}

/* This and the next return as jitscope_perf_walk_next does, but 0 only means that they have nothing to give.
 */
static int take_count(struct jitscope_perf_walk *walk, size_t *event_out,
                      struct jitscope_perf_record *record_out) {
    struct jitscope_perf_counts *counts = &walk->group.sample.counts;
    uint64_t id = *counts->ids, value = *counts->values;
    if (--counts->count > 0) {
        counts->ids += counts->stride;
        counts->values += counts->stride;
    }
    /* Each thread that inherits a counter has a total of its own. */
    uint64_t counter = jitscope_hash_u64(id) + (walk->group_is_inherited ? (uint32_t)walk->group.tid : 0);
    uint64_t number = jitscope_table_get(&walk->file->event_by_id, id),
             before = jitscope_table_get(&walk->counts, counter);
    if (!number || !value || value == before)
        return 0;
    if (jitscope_table_put(&walk->counts, counter, value) < 0)
        return jitscope_perf_out_of_memory(walk->error);
    *event_out = number - 1;
    *record_out = walk->group;
    record_out->sample.period =
        value > before ? value - before : value; /* a new thread has an old one's number */
    return 1;
}

static int take_kernel_record(struct jitscope_perf_walk *walk, const struct jitscope_perf_raw_record *raw,
                              size_t *event_out, struct jitscope_perf_record *record_out) {
    const struct jitscope_perf_file *file = walk->file;
    if (file->events.count == 0)
        return damaged(walk, "an event's description before its records");
    const struct perf_event_header *header = memcpy(walk->aligned, raw->whole.data, raw->whole.size);
    /* Records that perf makes up have no id, and are laid out as its first event's. */
    uint64_t id = file->events.count > 1 ? jitscope_perf_record_id(file->events.items, header) : 0;
    uint64_t number = jitscope_table_get(&file->event_by_id, id);
    if (id && !number && header->type == PERF_RECORD_SAMPLE && file->events.items[0].sample_id_all)
        return 0; /* of an event that the file does not describe */
    size_t index = number ? number - 1 : 0;
    const struct perf_event_attr *event = &file->events.items[index];
    int result = jitscope_perf_record_parse(event, header, record_out);
    if (result <= 0)
        return result < 0 ? damaged(walk, "a record with all the fields of its event") : 0;
    date(walk, event, record_out);
    *event_out = index;
    if (record_out->kind != JITSCOPE_PERF_SAMPLE)
        return 1;
    if (jitscope_perf_event_is_clock(event) && event->freq && event->sample_freq &&
        !(event->sample_type & PERF_SAMPLE_PERIOD))
        record_out->sample.period =
            JITSCOPE_SECOND / event->sample_freq; /* which the kernel fixes for a clock */
    if (!record_out->sample.counts.values)
        return 1;
    walk->group = *record_out;
    walk->group_is_inherited = event->inherit;
    return 0;
}

static int take_piped_event(const struct jitscope_perf_walk *walk, struct jitscope_reader body) {
    struct jitscope_reader ahead = body;
    jitscope_reader_u32(&ahead); /* its type */
    uint32_t size = jitscope_reader_u32(&ahead);
    struct jitscope_reader attributes = jitscope_reader_slice(&body, size ? size : PERF_ATTR_SIZE_VER0);
    int result = jitscope_perf_file_add_event(walk->file, attributes, body);
    if (result == -ENOMEM)
        return jitscope_perf_out_of_memory(walk->error);
    return result < 0 ? damaged(walk, "one of at most 4096 events") : 0;
}

static void take_event_update(struct jitscope_perf_file *file, struct jitscope_reader body) {
    uint64_t kind = jitscope_reader_u64(&body);
    uint64_t number = jitscope_table_get(&file->event_by_id, jitscope_reader_u64(&body));
    const char *name = jitscope_reader_string(&body);
    if (kind != UPDATE_OF_NAME || body.failed || (!number && file->events.count != 1))
        return;
    name = jitscope_perf_features_keep(&file->features, name);
    file->features.lacked_memory |=
        jitscope_table_put(&file->updated_names, number ? number - 1 : 0, (uintptr_t)name) < 0;
}

/* These say in a stream what a file's header does. */
static int take_own_record(const struct jitscope_perf_walk *walk, struct jitscope_perf_raw_record *raw) {
    struct jitscope_perf_features *features = &walk->file->features;
    switch (raw->header.type) {
    case JITSCOPE_PERF_RECORD_EVENT:
        return take_piped_event(walk, raw->body);
    case JITSCOPE_PERF_RECORD_EVENT_UPDATE:
        take_event_update(walk->file, raw->body);
        break;
    case JITSCOPE_PERF_RECORD_TRACING_DATA:
        jitscope_perf_features_read_tracepoints(features, raw->body);
        break;
    case JITSCOPE_PERF_RECORD_BUILD_ID:
        jitscope_perf_features_read_build_ids(features, raw->whole);
        break;
    case JITSCOPE_PERF_RECORD_HARDWARE_TRACE:
        features->has_hardware_trace = true;
        break;
    case JITSCOPE_PERF_RECORD_FEATURE: {
        uint64_t number = jitscope_reader_u64(&raw->body);
        jitscope_perf_features_read(features, number, raw->body);
        break;
    }
    default:
        break;
    }
    return features->lacked_memory ? jitscope_perf_out_of_memory(walk->error) : 0;
}

static int take_record(struct jitscope_perf_walk *walk, size_t *event_out,
                       struct jitscope_perf_record *record_out) {
    struct jitscope_perf_raw_record raw;
    int result = jitscope_perf_stream_next(&walk->cursor->stream, walk->error, &raw);
    walk->cursor->has_ended = result <= 0;
    if (result <= 0)
        return result;
    if (raw.header.type < JITSCOPE_PERF_FIRST_OWN_RECORD)
        return take_kernel_record(walk, &raw, event_out, record_out);
    return walk->file->was_walked ? 0 : take_own_record(walk, &raw);
}

/* The parts are read side by side, so that few samples have to wait for earlier ones. Fails at the end. */
static bool choose_cursor(struct jitscope_perf_walk *walk) {
    if (walk->cursor && !walk->cursor->has_ended && --walk->left_in_turn > 0)
        return true;
    walk->cursor = NULL;
    walk->left_in_turn = RECORDS_IN_A_TURN;
    for (struct cursor *cursor = walk->cursors; cursor < walk->cursors + walk->file->parts.count; cursor++)
        if (!cursor->has_ended && (!walk->cursor || cursor->time < walk->cursor->time))
            walk->cursor = cursor;
    return walk->cursor;
}

struct jitscope_perf_walk *jitscope_perf_walk_begin(struct jitscope_perf_file *file) {
    struct jitscope_perf_walk *walk = calloc(1, sizeof *walk + file->parts.count * sizeof *walk->cursors);
    if (!walk)
        return NULL;
    walk->file = file;
    for (size_t i = 0; i < file->parts.count; i++)
        walk->cursors[i].stream.records = file->parts.items[i].records;
    return walk;
}

void jitscope_perf_walk_end(struct jitscope_perf_walk *walk) {
    if (!walk)
        return;
    struct jitscope_perf_file *file = walk->file;
    for (struct cursor *cursor = walk->cursors; cursor < walk->cursors + file->parts.count; cursor++) {
        file->is_unfinished |=
            cursor->has_ended && cursor->stream.records.position < cursor->stream.records.size;
        jitscope_perf_stream_free(&cursor->stream);
    }
    file->was_walked = true;
    jitscope_table_free(&walk->counts);
    free(walk);
}

int jitscope_perf_walk_next(struct jitscope_perf_walk *walk, struct jitscope_error *error, size_t *event_out,
                            struct jitscope_perf_record *record_out) {
    walk->error = error;
    int result = 0;
    while (result == 0) {
        if (walk->group.sample.counts.count > 0)
            result = take_count(walk, event_out, record_out);
        else if (choose_cursor(walk))
            result = take_record(walk, event_out, record_out);
        else
            return 0;
    }
    if (result < 0 && walk->cursor != walk->cursors)
        jitscope_error_prefix(error, result, walk->file->parts.items[walk->cursor - walk->cursors].name);
    return result;
}
