#include "profiler/store/events.h"

#include <math.h>

#include "base/clock.h"
#include "profiler/store/texts.h"

/* The least that a section takes, to check a count before allocating for it. */
enum { MIN_SECTION_SIZE = 5 };

/* ---- The segment ---- */

/* A whole number says too little of a long period. It is kept where it is right, as 999 is for 1001001 ns. */
static double exact_frequency(double whole, double period) {
    const double tolerance = 1e-4;
    double exact = (double)JITSCOPE_SECOND / period;
    return fabs(exact - whole) < tolerance * exact ? whole : exact;
}

/* Version 1 stored no durations, but counts of ticks. Each gets the whole nanoseconds of a tick, so that
 * equal counts stay equal, and the second shrinks to match. */
static void choose_old_units(struct jitscope_catalog *catalog, uint32_t mean_weight) {
    struct jitscope_recording *recording = catalog->recording;
    if (recording->period < 1 && recording->frequency > 0)
        recording->period = fmax(floor(JITSCOPE_SECOND / recording->frequency), 1);
    else if (recording->period < 1 && mean_weight > 1)
        recording->period = mean_weight;
    catalog->old_weight_unit = fmax(recording->period, 1) / mean_weight;
    recording->second = recording->period * recording->frequency;
}

static void read_start(struct jitscope_catalog *catalog, struct jitscope_segment_facts *segment,
                       struct jitscope_reader *body) {
    struct jitscope_recording *recording = catalog->recording;
    bool is_old = catalog->reader.version == 1;
    const char *command = jitscope_recording_read_text(recording, body);
    const char *sampler = jitscope_recording_read_text(recording, body);
    uint32_t machine = jitscope_record_u32(body), frequency = jitscope_record_u32(body);
    uint64_t started = jitscope_reader_uleb(body);
    const char *public_command = jitscope_reader_left(body) ? jitscope_reader_string(body) : "";
    uint32_t mean_weight = is_old && jitscope_reader_left(body) ? jitscope_record_u32(body) : 1;
    double period = 0;
    if (!is_old)
        jitscope_reader_copy(body, &period, sizeof period);
    else if (jitscope_reader_left(body))
        period = (double)jitscope_reader_uleb(body) / JITSCOPE_PERIOD_PARTS;
    segment->number = is_old ? 1 : jitscope_reader_uleb(body);
    segment->from = is_old ? 0 : jitscope_record_time(body);
    uint64_t flags = !is_old && jitscope_reader_left(body) ? jitscope_reader_uleb(body) : 0;
    body->failed |= mean_weight == 0 || !(period >= 0 && period <= (double)UINT64_MAX);
    segment->has_start = !body->failed;
    if (body->failed || recording->command) {
        segment->is_foreign =
            !body->failed && (recording->command != command || recording->started != started);
        return;
    }
    recording->command = command;
    recording->public_command = jitscope_recording_text(recording, public_command);
    recording->sampler = sampler;
    recording->machine = machine;
    recording->started = started;
    recording->period = period;
    recording->has_waits = flags & JITSCOPE_START_HAS_WAITS;
    recording->gives_branches =
        flags & JITSCOPE_START_HAS_BRANCHES && catalog->flags & JITSCOPE_LOAD_BRANCHES;
    recording->frequency = frequency > 0 && period >= 1 ? exact_frequency(frequency, period) : frequency;
    recording->is_wall = recording->has_waits && jitscope_recording_is_timed(recording) &&
                         jitscope_catalog_wants_state(catalog, JITSCOPE_STATE_WAITING);
    recording->second = JITSCOPE_SECOND;
    if (is_old)
        choose_old_units(catalog, mean_weight);
}

static void read_end(struct jitscope_catalog *catalog, struct jitscope_segment_facts *segment,
                     struct jitscope_reader *body) {
    int64_t time = jitscope_record_time(body);
    segment->is_continued = jitscope_reader_left(body) && jitscope_reader_uleb(body);
    segment->has_end = !body->failed;
    catalog->recording->duration =
        JITSCOPE_MAX(catalog->recording->duration, (uint64_t)JITSCOPE_MAX(time, 0));
}

/* ---- Texts ---- */

/* A segment restates the notes of those before it. */
static void read_note(struct jitscope_catalog *catalog, struct jitscope_reader *body) {
    enum { MOST_COMPARED = 64 };
    struct jitscope_recording *recording = catalog->recording;
    const char *sentence = jitscope_recording_read_text(recording, body);
    for (size_t i = 0; i < JITSCOPE_MIN(recording->notes.count, MOST_COMPARED); i++)
        if (recording->notes.items[i] == sentence)
            return;
    if (!body->failed)
        JITSCOPE_MUST_APPEND(&recording->notes, sentence);
}

static void read_text_into(struct jitscope_catalog *catalog, struct jitscope_reader *body,
                           struct jitscope_table *table, uint64_t key) {
    const char *text = jitscope_recording_read_text(catalog->recording, body);
    if (!body->failed)
        jitscope_must_succeed(jitscope_table_put(table, key, (uintptr_t)text));
}

static void read_thread(struct jitscope_catalog *catalog, struct jitscope_reader *body) {
    uint32_t pid = jitscope_record_u32(body);
    uint32_t tid = jitscope_record_u32(body);
    read_text_into(catalog, body, &catalog->thread_names, jitscope_table_pair(pid, tid));
}

static void read_source_file(struct jitscope_catalog *catalog, struct jitscope_reader *body) {
    struct jitscope_source_file file;
    file.file = jitscope_recording_read_text(catalog->recording, body);
    file.path = jitscope_recording_read_text(catalog->recording, body);
    file.size = jitscope_reader_uleb(body);
    file.crc32 = jitscope_record_u32(body);
    file.outline_size = jitscope_reader_left(body) ? jitscope_reader_uleb(body) : 0;
    const uint8_t *outline = jitscope_reader_bytes(body, file.outline_size);
    file.outline =
        outline
            ? jitscope_must_have(jitscope_arena_copy(&catalog->recording->arena, outline, file.outline_size))
            : NULL;
    if (!body->failed)
        JITSCOPE_MUST_APPEND(&catalog->recording->source_files, file);
}

static void read_advice(struct jitscope_catalog *catalog, struct jitscope_reader *body) {
    read_text_into(catalog, body, &catalog->advice, jitscope_record_u32(body));
}

static void read_lost(struct jitscope_catalog *catalog, struct jitscope_reader *body) {
    catalog->recording->lost_samples += jitscope_reader_uleb(body);
}

static void read_usage(struct jitscope_catalog *catalog, struct jitscope_reader *body) {
    uint64_t user = jitscope_reader_uleb(body), system = jitscope_reader_uleb(body);
    if (body->failed)
        return;
    catalog->recording->usage.user += user;
    catalog->recording->usage.system += system;
}

/* ---- Code ---- */

/* Version 1 knew the kernel's frames only by their names. */
static bool is_old_kernel_frame(const struct jitscope_catalog *catalog,
                                const struct jitscope_code_record *record) {
    const char *name = record->code.name;
    return catalog->reader.version == 1 && record->stamp.route == JITSCOPE_ROUTE_BINARY &&
           (strcmp(name, "[kernel]") == 0 || strcmp(name, "[idle]") == 0 || strcmp(name, "[guest]") == 0);
}

static bool has_provenance(const struct jitscope_code_record *record,
                           const struct jitscope_provenance *known) {
    const struct jitscope_code *code = &record->code;
    return jitscope_route_has_places(record->stamp.route) && record->flags == known->flags &&
           record->column == known->column && record->isolate == known->isolate &&
           strcmp(code->file, known->file) == 0 && strcmp(code->module, known->module) == 0 &&
           strcmp(code->tier, known->tier) == 0 && strcmp(record->linkage_name, known->linkage_name) == 0 &&
           strcmp(record->build_id, known->build_id) == 0;
}

static uint32_t provenance_of(struct jitscope_catalog *catalog, const struct jitscope_code_record *record) {
    struct jitscope_recording *recording = catalog->recording;
    uint32_t count = (uint32_t)catalog->provenances.count;
    if (count > 0 && has_provenance(record, &catalog->provenances.items[count - 1]))
        return count - 1;
    unsigned flags = record->flags | (is_old_kernel_frame(catalog, record) ? JITSCOPE_CODE_IS_KERNEL : 0);
    struct jitscope_provenance provenance = {
        .module = jitscope_recording_text(recording, record->code.module),
        .tier = jitscope_recording_text(recording, record->code.tier),
        .file = jitscope_recording_text(recording, record->code.file),
        .linkage_name = jitscope_recording_text(recording, record->linkage_name),
        .build_id = jitscope_recording_text(recording, record->build_id),
        .first_range = (uint32_t)catalog->binary_ranges.count,
        .column = record->column,
        .isolate = record->isolate,
        .flags = flags,
        .time = (uint64_t)JITSCOPE_MAX((int64_t)record->stamp.time, 0)};
    JITSCOPE_MUST_APPEND(&catalog->provenances, provenance);
    return count;
}

static void add_function(struct jitscope_catalog *catalog, const struct jitscope_code_record *record) {
    const struct jitscope_code *code = &record->code;
    struct jitscope_catalog_entry entry = {provenance_of(catalog, record), code->line, record->size,
                                           JITSCOPE_NONE};
    JITSCOPE_MUST_APPEND(&catalog->entries, entry);
    for (size_t i = 0; !jitscope_route_has_places(record->stamp.route) && i < code->range_count; i++)
        JITSCOPE_MUST_APPEND(&catalog->binary_ranges, code->ranges[i]);
}

static struct jitscope_recorded_object read_object(struct jitscope_recording *recording,
                                                   const struct jitscope_code_record *record,
                                                   struct jitscope_reader *body) {
    struct jitscope_recorded_object object = {
        .name = record->code.name, .pid = (uint32_t)record->stamp.pid, .route = record->stamp.route};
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
    return object;
}

/* An event's subject is a code's number until `jitscope_events_finish`. */
static void list_event(struct jitscope_catalog *catalog, const struct jitscope_code_record *record) {
    uint32_t number = jitscope_code_map_code(&catalog->map, record->id);
    if (number == JITSCOPE_NONE)
        return;
    bool is_object = catalog->map.codes.items[number].range_count == 0;
    struct jitscope_recorded_event event = {.time = (uint64_t)JITSCOPE_MAX((int64_t)record->stamp.time, 0),
                                            .subject = number};
    if (record->type == JITSCOPE_RECORD_UNLOAD) {
        event.kind = is_object ? JITSCOPE_EVENT_OBJECT_UNLOAD : JITSCOPE_EVENT_UNLOAD;
    } else if (record->type == JITSCOPE_RECORD_MOVE) {
        event.kind = JITSCOPE_EVENT_MOVE;
        event.address = record->addresses[0];
    } else if (is_object) {
        event.kind = JITSCOPE_EVENT_OBJECT_LOAD;
    } else if (record->stamp.route != JITSCOPE_ROUTE_BINARY) {
        event.kind = JITSCOPE_EVENT_LOAD;
        event.address = record->code.ranges[0].address;
    } else {
        return;
    }
    JITSCOPE_MUST_APPEND(&catalog->recording->events, event);
}

static void take_code_record(struct jitscope_catalog *catalog, struct jitscope_code_record *record,
                             struct jitscope_reader *body) {
    struct jitscope_recording *recording = catalog->recording;
    struct jitscope_recorded_object object = {0};
    if (record->code.name)
        record->code.name = jitscope_recording_text(recording, record->code.name);
    if (record->type == JITSCOPE_RECORD_OBJECT)
        object = read_object(recording, record, body);
    if (body->failed || !jitscope_code_record_apply(record, NULL, &catalog->map))
        return;
    if (record->type == JITSCOPE_RECORD_CODE) {
        add_function(catalog, record);
    } else if (record->type == JITSCOPE_RECORD_OBJECT) {
        JITSCOPE_MUST_APPEND(&catalog->entries,
                             (struct jitscope_catalog_entry){.subject = (uint32_t)recording->objects.count});
        JITSCOPE_MUST_APPEND(&recording->objects, object);
    }
    if (catalog->flags & JITSCOPE_LOAD_EVENTS)
        list_event(catalog, record);
}

void jitscope_events_read(struct jitscope_catalog *catalog, struct jitscope_segment_facts *segment,
                          unsigned type, struct jitscope_reader *body) {
    static void (*const readers[])(struct jitscope_catalog *, struct jitscope_reader *) = {
        [JITSCOPE_RECORD_NOTE] = read_note,
        [JITSCOPE_RECORD_ADVICE] = read_advice,
        [JITSCOPE_RECORD_LOST] = read_lost,
        [JITSCOPE_RECORD_THREAD] = read_thread,
        [JITSCOPE_RECORD_SOURCE_FILE] = read_source_file,
        [JITSCOPE_RECORD_USAGE] = read_usage,
    };
    struct jitscope_code_record record;
    if (type == JITSCOPE_RECORD_START && !segment->has_start)
        read_start(catalog, segment, body);
    else if (!segment->has_start || segment->is_foreign)
        body->failed = true;
    else if (type == JITSCOPE_RECORD_END)
        read_end(catalog, segment, body);
    else if (type < JITSCOPE_COUNT_OF(readers) && readers[type])
        readers[type](catalog, body);
    /* Any other type is skipped: a later release may add records that an earlier one can do without. */
    else if (jitscope_code_record_read(&catalog->reader, type, body, &record))
        take_code_record(catalog, &record, body);
}

/* ---- The list of events ---- */

static int compare_events(const void *left, const void *right) {
    const struct jitscope_recorded_event *a = left, *b = right;
    if (a->time != b->time)
        return JITSCOPE_COMPARE(a->time, b->time);
    return a->subject != b->subject ? JITSCOPE_COMPARE(a->subject, b->subject)
                                    : JITSCOPE_COMPARE(a->kind, b->kind);
}

/* After damage, a segment may restate what was read before it. */
static bool is_repeat(const struct jitscope_recorded_event *a, const struct jitscope_recorded_event *b) {
    return compare_events(a, b) == 0 && a->address == b->address;
}

void jitscope_events_finish(const struct jitscope_catalog *catalog) {
    struct jitscope_recording *recording = catalog->recording;
    JITSCOPE_ARRAY_SORT(&recording->events, compare_events);
    size_t kept = 0;
    for (size_t i = 0; i < recording->events.count; i++) {
        struct jitscope_recorded_event event = recording->events.items[i];
        bool is_superseded = catalog->map.codes.items[event.subject].superseded;
        event.subject = catalog->entries.items[event.subject].subject;
        if (event.subject != JITSCOPE_NONE && !is_superseded &&
            !(kept > 0 && is_repeat(&event, &recording->events.items[kept - 1])))
            recording->events.items[kept++] = event;
    }
    recording->events.count = kept;
}
