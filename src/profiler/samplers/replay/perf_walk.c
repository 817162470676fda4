/* Gives each record of a perf.data its event and its time. */
#include "base/clock.h"
#include "base/must.h"
#include "profiler/samplers/replay/perf_file.h"
#include "profiler/samplers/replay/perf_stream.h"

enum { UPDATE_OF_NAME = 2, RECORDS_IN_A_TURN = 64 };

struct cursor {
    struct jitscope_perf_stream stream;
    uint64_t time; /* of its latest record */
    bool has_ended;
};

struct walk {
    struct jitscope_perf_file *file;
    jitscope_perf_visitor *visit;
    void *context;
    struct jitscope_error *error;
    struct cursor *cursor;
    uint64_t latest_time;
    struct jitscope_table counts; /* the latest of each counter */
    uint64_t aligned[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

static int damaged(const struct walk *walk, const char *expected) {
    return jitscope_perf_damaged(walk->error, walk->cursor->stream.offset, expected);
}

/* Where side-band records have no times, the file's order is all that places the samples among them. */
static void date(struct walk *walk, const struct perf_event_attr *event,
                 struct jitscope_perf_record *record) {
    uint64_t *time = &record->event.time;
    if (record->subject == JITSCOPE_PERF_KERNEL_MAPPING) { /* perf makes these up */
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

static int visit_counts(struct walk *walk, const struct perf_event_attr *leader,
                        const struct jitscope_perf_record *record) {
    const struct jitscope_perf_counts *counts = &record->counts;
    int result = 0;
    for (size_t i = 0; i < counts->count && result >= 0; i++) {
        uint64_t id = counts->ids[i * counts->stride], value = counts->values[i * counts->stride];
        /* Each thread that inherits a counter has a total of its own. */
        uint64_t counter = jitscope_hash_u64(id) + (leader->inherit ? (uint32_t)record->event.tid : 0);
        uint64_t number = jitscope_table_get(&walk->file->event_by_id, id),
                 before = jitscope_table_get(&walk->counts, counter);
        if (!number || !value || value == before)
            continue;
        jitscope_must_succeed(jitscope_table_put(&walk->counts, counter, value));
        struct jitscope_perf_record member = *record;
        member.period = value > before ? value - before : value; /* a new thread has an old one's number */
        result = walk->visit(walk->context, number - 1, &member);
    }
    return result;
}

static int take_kernel_record(struct walk *walk, const struct jitscope_perf_raw_record *raw) {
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
    struct jitscope_perf_record record;
    int result = jitscope_perf_record_parse(event, header, &record);
    if (result <= 0)
        return result < 0 ? damaged(walk, "a record with all the fields of its event") : 0;
    date(walk, event, &record);
    if (jitscope_perf_event_is_clock(event) && event->freq && event->sample_freq &&
        !(event->sample_type & PERF_SAMPLE_PERIOD))
        record.period = JITSCOPE_SECOND / event->sample_freq; /* which the kernel fixes for a clock */
    return record.counts.values ? visit_counts(walk, event, &record)
                                : walk->visit(walk->context, index, &record);
}

static int take_piped_event(const struct walk *walk, struct jitscope_reader body) {
    struct jitscope_reader ahead = body;
    jitscope_reader_u32(&ahead); /* its type */
    uint32_t size = jitscope_reader_u32(&ahead);
    struct jitscope_reader attributes = jitscope_reader_slice(&body, size ? size : PERF_ATTR_SIZE_VER0);
    return jitscope_perf_file_add_event(walk->file, attributes, body)
               ? 0
               : damaged(walk, "one of at most 4096 events");
}

static void take_event_update(struct jitscope_perf_file *file, struct jitscope_reader body) {
    uint64_t kind = jitscope_reader_u64(&body);
    uint64_t number = jitscope_table_get(&file->event_by_id, jitscope_reader_u64(&body));
    const char *name = jitscope_reader_string(&body);
    if (kind != UPDATE_OF_NAME || body.failed || (!number && file->events.count != 1))
        return;
    name = jitscope_must_have(jitscope_strings_intern(&file->features.texts, name));
    jitscope_must_succeed(jitscope_table_put(&file->updated_names, number ? number - 1 : 0, (uintptr_t)name));
}

/* These say in a stream what a file's header does. */
static int take_own_record(const struct walk *walk, struct jitscope_perf_raw_record *raw) {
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
    return 0;
}

static int take_turn(struct walk *walk) {
    int result = 0;
    for (int i = 0; i < RECORDS_IN_A_TURN && result >= 0 && !walk->cursor->has_ended; i++) {
        struct jitscope_perf_raw_record raw;
        result = jitscope_perf_stream_next(&walk->cursor->stream, walk->error, &raw);
        if (result <= 0)
            walk->cursor->has_ended = true;
        else if (raw.header.type < JITSCOPE_PERF_FIRST_OWN_RECORD)
            result = take_kernel_record(walk, &raw);
        else if (!walk->file->was_walked)
            result = take_own_record(walk, &raw);
    }
    return result;
}

/* The parts are read side by side, so that few samples have to wait for earlier ones. */
static struct cursor *furthest_behind(struct cursor *cursors, size_t count) {
    struct cursor *found = NULL;
    for (struct cursor *cursor = cursors; cursor < cursors + count; cursor++)
        if (!cursor->has_ended && (!found || cursor->time < found->time))
            found = cursor;
    return found;
}

int jitscope_perf_file_walk(struct jitscope_perf_file *file, jitscope_perf_visitor *visit, void *context,
                            struct jitscope_error *error) {
    struct walk *walk = jitscope_must_allocate(1, sizeof *walk);
    walk->file = file;
    walk->visit = visit;
    walk->context = context;
    walk->error = error;
    size_t count = file->parts.count;
    struct cursor *cursors = jitscope_must_allocate(count, sizeof *cursors);
    for (size_t i = 0; i < count; i++)
        cursors[i].stream.records = file->parts.items[i].records;
    int result = 0;
    while (result >= 0 && (walk->cursor = furthest_behind(cursors, count)))
        result = take_turn(walk);
    if (result < 0 && walk->cursor != cursors)
        jitscope_error_prefix(error, result, file->parts.items[walk->cursor - cursors].name);
    for (size_t i = 0; i < count; i++) {
        file->is_unfinished |= cursors[i].stream.records.position < cursors[i].stream.records.size;
        jitscope_perf_stream_free(&cursors[i].stream);
    }
    file->was_walked = true;
    jitscope_table_free(&walk->counts);
    free(cursors);
    free(walk);
    return JITSCOPE_MIN(result, 0);
}
