/* Reads the events stream. */
#include <math.h>

#include "base/clock.h"
#include "profiler/store/loader.h"
#include "profiler/store/texts.h"

/* The least that each item takes, to check a count before allocating for it. */
enum { MIN_RANGE_SIZE = 2, MIN_SECTION_SIZE = 5 };

/* Far beyond any real time, and small enough that sums and differences of times cannot overflow. */
#define TIME_LIMIT (INT64_MAX / 4)

struct stamp {
    uint32_t pid;
    enum jitscope_route route;
    int64_t time;
    int64_t earliest;
};

static int64_t read_time(struct jitscope_reader *body) {
    int64_t time = jitscope_reader_sleb(body);
    return JITSCOPE_MAX(JITSCOPE_MIN(time, TIME_LIMIT), -TIME_LIMIT);
}

static struct stamp read_stamp(struct jitscope_reader *body) {
    struct stamp stamp;
    stamp.pid = jitscope_record_u32(body);
    uint64_t route = jitscope_reader_uleb(body);
    body->failed |= route >= JITSCOPE_ROUTE_COUNT;
    stamp.route = (enum jitscope_route)route;
    stamp.time = read_time(body);
    uint64_t uncertainty = jitscope_reader_uleb(body);
    stamp.earliest = stamp.time - (int64_t)JITSCOPE_MIN(uncertainty, TIME_LIMIT);
    return stamp;
}

static uint32_t read_text_number(struct jitscope_loader *loader, struct jitscope_reader *body) {
    const char *text = jitscope_reader_string(body);
    return jitscope_recording_text_number(loader->recording, text, strlen(text));
}

/* Reads an id, and returns the index of its description: JITSCOPE_NONE for id 0. */
static uint32_t read_id(const struct jitscope_loader *loader, struct jitscope_reader *body) {
    uint32_t id = jitscope_record_u32(body);
    body->failed |= id > loader->descriptions.count;
    return id - 1;
}

/* An event's subject is a description until `jitscope_loader_finish_events`. */
static void add_event(struct jitscope_loader *loader, enum jitscope_event_kind kind, int64_t time,
                      uint32_t description, uint64_t address) {
    if (loader->flags & JITSCOPE_LOAD_EVENTS)
        JITSCOPE_MUST_APPEND(
            &loader->recording->events,
            (struct jitscope_recorded_event){(uint64_t)JITSCOPE_MAX(time, 0), address, description, kind});
}

/* A whole number says too little of a long period. It is kept where it is right, as 999 is for 1001001 ns. */
static double exact_frequency(double whole, double period) {
    const double tolerance = 1e-4;
    double exact = (double)JITSCOPE_SECOND / period;
    return fabs(exact - whole) < tolerance * exact ? whole : exact;
}

static void read_start(struct jitscope_loader *loader, struct jitscope_reader *body) {
    struct jitscope_recording *recording = loader->recording;
    recording->command = jitscope_recording_read_text(recording, body);
    recording->sampler = jitscope_recording_read_text(recording, body);
    recording->machine = jitscope_record_u32(body);
    recording->frequency = jitscope_record_u32(body);
    recording->started = jitscope_reader_uleb(body);
    recording->public_command = jitscope_reader_left(body) ? jitscope_recording_read_text(recording, body)
                                                           : jitscope_recording_text(recording, "");
    recording->mean_weight = 1;
    if (jitscope_reader_left(body)) {
        recording->mean_weight = jitscope_record_u32(body);
        recording->mean_period = (double)jitscope_reader_uleb(body) / JITSCOPE_PERIOD_PARTS;
    }
    if (recording->frequency > 0 && recording->mean_period > 0)
        recording->frequency = exact_frequency(recording->frequency, recording->mean_period);
    body->failed |= recording->mean_weight == 0;
    loader->started = !body->failed;
}

static void read_end(struct jitscope_loader *loader, struct jitscope_reader *body) {
    int64_t time = read_time(body);
    loader->recording->duration = (uint64_t)JITSCOPE_MAX(time, 0);
    loader->ended = !body->failed;
}

static void read_note(struct jitscope_loader *loader, struct jitscope_reader *body) {
    const char *sentence = jitscope_reader_string(body);
    if (!body->failed)
        jitscope_loader_note(loader, "%s", sentence);
}

static void read_text_into(struct jitscope_loader *loader, struct jitscope_reader *body,
                           struct jitscope_table *table, uint64_t key) {
    const char *text = jitscope_recording_read_text(loader->recording, body);
    if (!body->failed)
        jitscope_must_succeed(jitscope_table_put(table, key, (uintptr_t)text));
}

static void read_thread(struct jitscope_loader *loader, struct jitscope_reader *body) {
    uint32_t pid = jitscope_record_u32(body);
    uint32_t tid = jitscope_record_u32(body);
    read_text_into(loader, body, &loader->thread_names, jitscope_table_pair(pid, tid));
}

static void read_process(struct jitscope_loader *loader, struct jitscope_reader *body) {
    struct jitscope_space space = {.from = read_time(body)};
    space.pid = jitscope_record_u32(body);
    space.parent_pid = jitscope_record_u32(body);
    if (!body->failed)
        JITSCOPE_MUST_APPEND(&loader->map.spaces, space);
}

static struct jitscope_placement place(const struct stamp *stamp, uint32_t description, uint64_t start) {
    return (struct jitscope_placement){.start = start,
                                       .earliest = stamp->earliest,
                                       .from = stamp->time,
                                       .until = INT64_MAX,
                                       .description = description,
                                       .space = stamp->pid};
}

static bool ranges_are_sound(struct jitscope_reader ranges, uint32_t count) {
    uint64_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t start = jitscope_reader_uleb(&ranges);
        uint32_t size = jitscope_record_u32(&ranges);
        ranges.failed |= size == 0 || start + size < start;
        total += size;
    }
    return !ranges.failed && count > 0 && total <= UINT32_MAX;
}

static void read_code(struct jitscope_loader *loader, struct jitscope_reader *body) {
    struct stamp stamp = read_stamp(body);
    struct jitscope_description code = {
        .pid = stamp.pid, .route = (uint8_t)stamp.route, .subject = JITSCOPE_NONE};
    code.flags = (uint8_t)jitscope_reader_uleb(body);
    code.object = read_id(loader, body);
    code.name = read_text_number(loader, body);
    code.module = read_text_number(loader, body);
    code.tier = read_text_number(loader, body);
    code.file = read_text_number(loader, body);
    code.line = jitscope_record_u32(body);
    code.range_count = jitscope_record_u32(body);
    if (!jitscope_reader_expect(body, code.range_count, MIN_RANGE_SIZE) ||
        !ranges_are_sound(*body, code.range_count)) {
        body->failed = true;
        return;
    }

    uint32_t index = (uint32_t)loader->descriptions.count;
    bool in_binary = stamp.route == JITSCOPE_ROUTE_BINARY;
    code.first_range = (uint32_t)(in_binary ? loader->binary_ranges.count : loader->map.placements.count);
    code.current_range = code.first_range;
    for (uint32_t i = 0; i < code.range_count; i++) {
        struct jitscope_placement range = place(&stamp, index, jitscope_reader_uleb(body));
        range.size = jitscope_record_u32(body);
        range.offset = code.size;
        range.late = code.flags & JITSCOPE_CODE_IS_LATE;
        code.size += range.size;
        if (in_binary)
            JITSCOPE_MUST_APPEND(&loader->binary_ranges,
                                 (struct jitscope_range){range.start, range.size, NULL});
        else
            JITSCOPE_MUST_APPEND(&loader->map.placements, range);
        if (i == 0 && !in_binary)
            add_event(loader, JITSCOPE_EVENT_LOAD, stamp.time, index, range.start);
    }
    JITSCOPE_MUST_APPEND(&loader->descriptions, code);
}

static void read_move(struct jitscope_loader *loader, struct jitscope_reader *body) {
    struct stamp stamp = read_stamp(body);
    uint32_t index = read_id(loader, body);
    uint64_t count = jitscope_reader_uleb(body);
    if (!jitscope_reader_expect(body, count, 1) || index == JITSCOPE_NONE)
        return;
    struct jitscope_description *code = &loader->descriptions.items[index];
    if (count == 0 || count != code->range_count || code->route == JITSCOPE_ROUTE_BINARY)
        return;

    uint32_t moved_to = (uint32_t)loader->map.placements.count;
    for (uint32_t i = 0; i < count; i++) {
        struct jitscope_placement *old = &loader->map.placements.items[code->current_range + i];
        struct jitscope_placement range = place(&stamp, index, jitscope_reader_uleb(body));
        range.size = old->size;
        range.offset = old->offset;
        /* A forked child that moves its copy leaves the parent's where it is. */
        if (old->space == stamp.pid)
            old->until = stamp.time;
        JITSCOPE_MUST_APPEND(&loader->map.placements, range);
    }
    if (stamp.pid == code->pid)
        code->current_range = moved_to;
    add_event(loader, JITSCOPE_EVENT_MOVE, stamp.time, index, loader->map.placements.items[moved_to].start);
}

static void read_unload(struct jitscope_loader *loader, struct jitscope_reader *body) {
    struct stamp stamp = read_stamp(body);
    uint32_t index = read_id(loader, body);
    if (body->failed || index == JITSCOPE_NONE || loader->descriptions.items[index].pid != stamp.pid)
        return;
    jitscope_must_succeed(
        jitscope_table_put(&loader->unload_times, index, (uint64_t)JITSCOPE_MAX(stamp.time, 0) + 1));
    bool is_object = loader->descriptions.items[index].range_count == 0;
    add_event(loader, is_object ? JITSCOPE_EVENT_OBJECT_UNLOAD : JITSCOPE_EVENT_UNLOAD, stamp.time, index, 0);
}

static void read_object(struct jitscope_loader *loader, struct jitscope_reader *body) {
    struct jitscope_recording *recording = loader->recording;
    struct stamp stamp = read_stamp(body);
    struct jitscope_recorded_object object = {.pid = stamp.pid, .route = stamp.route};
    object.name = jitscope_recording_read_text(recording, body);
    object.size = jitscope_reader_uleb(body);
    struct jitscope_recorded_section *sections = jitscope_recording_read_array(
        recording, body, MIN_SECTION_SIZE, sizeof *sections, &object.section_count);
    for (size_t i = 0; i < object.section_count; i++) {
        sections[i].name = jitscope_recording_read_text(recording, body);
        sections[i].address = jitscope_reader_uleb(body);
        sections[i].size = jitscope_reader_uleb(body);
        sections[i].file_offset = jitscope_reader_uleb(body);
        sections[i].executable = jitscope_reader_uleb(body) != 0;
    }
    object.sections = sections;
    if (body->failed)
        return;
    add_event(loader, JITSCOPE_EVENT_OBJECT_LOAD, stamp.time, (uint32_t)loader->descriptions.count, 0);
    JITSCOPE_MUST_APPEND(&loader->descriptions,
                         (struct jitscope_description){.pid = stamp.pid,
                                                       .object = JITSCOPE_NONE,
                                                       .subject = (uint32_t)recording->objects.count});
    JITSCOPE_MUST_APPEND(&recording->objects, object);
}

static void read_source_file(struct jitscope_loader *loader, struct jitscope_reader *body) {
    struct jitscope_source_file file;
    file.file = jitscope_recording_read_text(loader->recording, body);
    file.path = jitscope_recording_read_text(loader->recording, body);
    file.size = jitscope_reader_uleb(body);
    file.crc32 = jitscope_record_u32(body);
    if (!body->failed)
        JITSCOPE_MUST_APPEND(&loader->recording->source_files, file);
}

static void read_advice(struct jitscope_loader *loader, struct jitscope_reader *body) {
    read_text_into(loader, body, &loader->advice, jitscope_record_u32(body));
}

static void read_lost(struct jitscope_loader *loader, struct jitscope_reader *body) {
    loader->recording->lost_samples += jitscope_reader_uleb(body);
}

void jitscope_loader_read_event(struct jitscope_loader *loader, unsigned type, struct jitscope_reader *body) {
    static void (*const readers[])(struct jitscope_loader *, struct jitscope_reader *) = {
        [JITSCOPE_RECORD_START] = read_start,   [JITSCOPE_RECORD_END] = read_end,
        [JITSCOPE_RECORD_NOTE] = read_note,     [JITSCOPE_RECORD_ADVICE] = read_advice,
        [JITSCOPE_RECORD_LOST] = read_lost,     [JITSCOPE_RECORD_PROCESS] = read_process,
        [JITSCOPE_RECORD_THREAD] = read_thread, [JITSCOPE_RECORD_CODE] = read_code,
        [JITSCOPE_RECORD_MOVE] = read_move,     [JITSCOPE_RECORD_UNLOAD] = read_unload,
        [JITSCOPE_RECORD_OBJECT] = read_object, [JITSCOPE_RECORD_SOURCE_FILE] = read_source_file,
    };
    /* A later release may add records that an earlier one can do without. */
    if (type < JITSCOPE_COUNT_OF(readers) && readers[type])
        readers[type](loader, body);
}
