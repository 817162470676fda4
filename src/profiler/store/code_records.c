#include "profiler/store/code_records.h"

#include "base/must.h"

/* The least that a range takes, to check a count before allocating for it. */
enum { MIN_RANGE_SIZE = 2 };

/* ---- Writing ---- */

static void put_stamp_and_id(struct jitscope_buffer *body, const struct jitscope_stamp *stamp, uint64_t id) {
    jitscope_buffer_uleb(body, (uint32_t)stamp->pid);
    jitscope_buffer_uleb(body, stamp->route);
    jitscope_buffer_sleb(body, (int64_t)stamp->time);
    jitscope_buffer_uleb(body, stamp->uncertainty);
    jitscope_buffer_uleb(body, id);
}

void jitscope_record_put_process(struct jitscope_buffer *body, int64_t time, uint32_t pid, uint32_t parent) {
    jitscope_buffer_sleb(body, time);
    jitscope_buffer_uleb(body, pid);
    jitscope_buffer_uleb(body, parent);
}

void jitscope_record_put_exit(struct jitscope_buffer *body, int64_t time, uint32_t pid, uint32_t tid) {
    jitscope_record_put_process(body, time, pid, tid);
}

void jitscope_record_put_move(struct jitscope_buffer *body, const struct jitscope_stamp *stamp, uint64_t id,
                              const uint64_t *addresses, size_t count) {
    put_stamp_and_id(body, stamp, id);
    jitscope_buffer_uleb(body, count);
    for (size_t i = 0; i < count; i++)
        jitscope_buffer_uleb(body, addresses[i]);
}

void jitscope_record_put_unload(struct jitscope_buffer *body, const struct jitscope_stamp *stamp,
                                uint64_t id) {
    put_stamp_and_id(body, stamp, id);
}

void jitscope_record_put_object(struct jitscope_buffer *body, const struct jitscope_stamp *stamp, uint64_t id,
                                const char *name) {
    put_stamp_and_id(body, stamp, id);
    jitscope_record_put_text(body, name);
}

void jitscope_record_put_code(struct jitscope_buffer *body, const struct jitscope_code_record *record) {
    const struct jitscope_code *code = &record->code;
    put_stamp_and_id(body, &record->stamp, record->id);
    jitscope_buffer_uleb(body, record->flags);
    jitscope_buffer_uleb(body, record->object);
    jitscope_record_put_text(body, code->name);
    jitscope_record_put_text(body, code->module);
    jitscope_record_put_text(body, code->tier);
    jitscope_record_put_text(body, code->file);
    jitscope_buffer_uleb(body, code->line);
    jitscope_buffer_uleb(body, code->range_count);
    for (size_t i = 0; i < code->range_count; i++) {
        jitscope_buffer_uleb(body, code->ranges[i].address);
        jitscope_buffer_uleb(body, code->ranges[i].size);
    }
    if (record->linkage_name || record->build_id || record->column || record->isolate) {
        jitscope_record_put_text(body, record->linkage_name);
        jitscope_record_put_text(body, record->build_id);
    }
    if (record->column || record->isolate)
        jitscope_buffer_uleb(body, record->column);
    if (record->isolate)
        jitscope_buffer_uleb(body, record->isolate);
}

/* ---- Reading ---- */

void jitscope_code_record_reader_free(struct jitscope_code_record_reader *reader) {
    free(reader->ranges.items);
    free(reader->addresses.items);
}

static struct jitscope_stamp read_stamp(struct jitscope_reader *body) {
    struct jitscope_stamp stamp = {.pid = (pid_t)jitscope_record_u32(body)};
    uint64_t route = jitscope_reader_uleb(body);
    body->failed |= route >= JITSCOPE_ROUTE_COUNT;
    stamp.route = body->failed ? JITSCOPE_ROUTE_BINARY : (enum jitscope_route)route;
    stamp.time = (uint64_t)jitscope_record_time(body);
    uint64_t uncertainty = jitscope_reader_uleb(body);
    stamp.uncertainty = JITSCOPE_MIN(uncertainty, JITSCOPE_TIME_LIMIT);
    return stamp;
}

static void read_ranges(struct jitscope_code_record_reader *reader, struct jitscope_reader *body,
                        struct jitscope_code_record *record) {
    uint64_t count = jitscope_reader_uleb(body), total = 0;
    body->failed |= count == 0;
    if (!jitscope_reader_expect(body, count, MIN_RANGE_SIZE))
        return;
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&reader->ranges, count));
    for (struct jitscope_range *range = reader->ranges.items; range < reader->ranges.items + count; range++) {
        *range = (struct jitscope_range){.address = jitscope_reader_uleb(body)};
        range->size = jitscope_record_u32(body);
        body->failed |= range->size == 0 || range->address + range->size < range->address;
        total += range->size;
    }
    body->failed |= total > UINT32_MAX;
    record->code.ranges = reader->ranges.items;
    record->code.range_count = count;
    record->size = (uint32_t)total;
}

static void read_code(struct jitscope_code_record_reader *reader, struct jitscope_reader *body,
                      struct jitscope_code_record *record) {
    record->flags = (unsigned)jitscope_reader_uleb(body);
    record->object = jitscope_reader_uleb(body);
    record->code.name = jitscope_reader_string(body);
    record->code.module = jitscope_reader_string(body);
    record->code.tier = jitscope_reader_string(body);
    record->code.file = jitscope_reader_string(body);
    record->code.line = jitscope_record_u32(body);
    read_ranges(reader, body, record);
    record->linkage_name = jitscope_reader_left(body) ? jitscope_reader_string(body) : "";
    record->build_id = jitscope_reader_left(body) ? jitscope_reader_string(body) : "";
    record->column = jitscope_reader_left(body) ? jitscope_record_u32(body) : 0;
    record->isolate = jitscope_reader_left(body) ? jitscope_record_u32(body) : 0;
}

static void read_addresses(struct jitscope_code_record_reader *reader, struct jitscope_reader *body,
                           struct jitscope_code_record *record) {
    uint64_t count = jitscope_reader_uleb(body);
    if (!jitscope_reader_expect(body, count, 1))
        return;
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&reader->addresses, count));
    for (size_t i = 0; i < count; i++)
        reader->addresses.items[i] = jitscope_reader_uleb(body);
    record->addresses = reader->addresses.items;
    record->address_count = count;
}

bool jitscope_code_record_read(struct jitscope_code_record_reader *reader, unsigned type,
                               struct jitscope_reader *body, struct jitscope_code_record *record_out) {
    *record_out = (struct jitscope_code_record){.type = type};
    if (type == JITSCOPE_RECORD_PROCESS || type == JITSCOPE_RECORD_EXIT) {
        record_out->stamp.time = (uint64_t)jitscope_record_time(body);
        record_out->stamp.pid = (pid_t)jitscope_record_u32(body);
        record_out->other = jitscope_record_u32(body);
        return !body->failed;
    }
    bool is_load = type == JITSCOPE_RECORD_CODE || type == JITSCOPE_RECORD_OBJECT;
    if (!is_load && type != JITSCOPE_RECORD_MOVE && type != JITSCOPE_RECORD_UNLOAD)
        return false;
    record_out->stamp = read_stamp(body);
    record_out->id = is_load && reader->version == 1 ? ++reader->last_id : jitscope_reader_uleb(body);
    body->failed |= is_load && record_out->id == 0;
    if (type == JITSCOPE_RECORD_CODE)
        read_code(reader, body, record_out);
    else if (type == JITSCOPE_RECORD_OBJECT)
        record_out->code.name = jitscope_reader_string(body);
    else if (type == JITSCOPE_RECORD_MOVE)
        read_addresses(reader, body, record_out);
    return !body->failed;
}

bool jitscope_code_record_apply(const struct jitscope_code_record *record, void *payload,
                                struct jitscope_code_map *map) {
    const struct jitscope_stamp *stamp = &record->stamp;
    switch (record->type) {
    case JITSCOPE_RECORD_PROCESS:
        jitscope_code_map_start(map, (uint32_t)stamp->pid, record->other, (int64_t)stamp->time);
        return true;
    case JITSCOPE_RECORD_EXIT:
        if (record->other == 0)
            jitscope_code_map_exit(map, (uint32_t)stamp->pid, (int64_t)stamp->time);
        return record->other == 0;
    case JITSCOPE_RECORD_MOVE:
        return jitscope_code_map_move(map, stamp, record->id, record->addresses, record->address_count);
    case JITSCOPE_RECORD_UNLOAD:
        return jitscope_code_map_unload(map, stamp, record->id);
    default:
        if (jitscope_code_map_code(map, record->id) != JITSCOPE_NONE)
            return false;
        jitscope_code_map_load(
            map, &(struct jitscope_code_report){.id = record->id,
                                                .stamp = *stamp,
                                                .name = record->code.name,
                                                .payload = payload,
                                                .object = record->object,
                                                .ranges = record->code.ranges,
                                                .range_count = record->code.range_count,
                                                .richness = record->flags & JITSCOPE_CODE_RICHNESS,
                                                .late = record->flags & JITSCOPE_CODE_IS_LATE});
        return true;
    }
}
