/* From chunks of cells to records and values. */
#include <errno.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/table.h"
#include "format/pgo/live_profile.h"

static int bad_cell(const struct jitscope_cell_walk *walk, struct jitscope_error *error) {
    return jitscope_error_set(error, -EBADMSG, "a chunk is damaged near its own offset %zu", walk->position);
}

static bool holds_values(const struct jitscope_cell *cell) {
    uint32_t type = JITSCOPE_LOAD(cell->type);
    return type == JITSCOPE_CELL_VALUE || type == JITSCOPE_CELL_SKETCH;
}

/* ---- A compiled module ---- */

static bool find_module_site(uint64_t key, const struct jitscope_raw_image *image, uint64_t records_address,
                             uint64_t *site_out) {
    uint64_t relative = (key - jitscope_key_of_module_site(records_address, 0)) >> JITSCOPE_KEY_INDEX_SHIFT;
    uint64_t index = relative % (1 << JITSCOPE_SITE_NUMBER_BITS);
    uint32_t offset = (relative - index) >> (JITSCOPE_KEY_RECORD_SHIFT - JITSCOPE_KEY_INDEX_SHIFT);
    if (offset >= image->records.size || offset % image->layout.size)
        return false;
    size_t record = offset / image->layout.size;
    for (unsigned kind = 0; kind < JITSCOPE_PROFRAW_VALUE_KINDS; kind++) {
        unsigned site_count = jitscope_raw_image_site_count(image, record, kind);
        if (index < site_count) {
            *site_out = jitscope_site_number(record, kind, index);
            return true;
        }
        index -= site_count;
    }
    return false;
}

int jitscope_live_read_module_values(const struct jitscope_cell_chunk *chunk,
                                     const struct jitscope_raw_image *image, uint64_t records_address,
                                     struct jitscope_error *error, struct jitscope_site_values *site_values) {
    struct jitscope_cell_walk walk = {.chunk = chunk};
    for (const struct jitscope_cell *cell; (cell = jitscope_cell_next(&walk));) {
        const struct jitscope_value_cell *values = (const void *)cell;
        uint64_t site;
        /* A module whose records were left in its binary has sites that the profile cannot hold. */
        if (holds_values(cell) && find_module_site(values->key, image, records_address, &site))
            jitscope_cell_read_values(values, site, site_values);
    }
    return walk.failed ? bad_cell(&walk, error) : 0;
}

/* ---- A JIT ---- */

struct jit_profile {
    uint64_t flags;
    uint64_t site_count;
    JITSCOPE_ARRAY(struct jitscope_rt_record) records;
    struct jitscope_table record_of_id;      /* counted from 1 */
    struct jitscope_table cell_of_name;      /* by the name's hash */
    struct jitscope_table recorded_names;    /* the hashes of names that have a record */
    struct jitscope_table name_of_address;   /* likewise a hash */
    struct jitscope_site_values site_values; /* at first by function id, then by record */
    struct jitscope_arena counters;          /* copies */
};

static int add_record(struct jit_profile *profile, const struct jitscope_rt_record *record) {
    if (!jitscope_record_is_valid(record, profile->flags))
        return -EBADMSG;
    for (unsigned kind = 0; kind < JITSCOPE_RT_KINDS; kind++)
        profile->site_count += record->site_counts[kind];
    struct jitscope_rt_record *added = JITSCOPE_ARRAY_PUSH(&profile->records);
    if (!added)
        return -ENOMEM;
    *added = *record;
    return jitscope_table_put(&profile->recorded_names, record->name_hash, true);
}

static int add_function(struct jit_profile *profile, const struct jitscope_function_cell *cell) {
    if (!cell->counter_count)
        return jitscope_table_put(&profile->cell_of_name, cell->name_hash, (uintptr_t)cell);
    struct jitscope_rt_record record = jitscope_function_cell_record(cell, profile->flags);
    record.counters =
        jitscope_arena_copy(&profile->counters, record.counters,
                            record.counter_count * jitscope_profraw_counter_size(profile->flags));
    int result = record.counters ? add_record(profile, &record) : -ENOMEM;
    return result < 0 ? result : jitscope_table_put(&profile->record_of_id, cell->id, profile->records.count);
}

typedef int cell_adder(struct jit_profile *profile, const struct jitscope_cell *cell);

static int add_counters(struct jit_profile *profile, const struct jitscope_cell *cell) {
    return JITSCOPE_LOAD(cell->type) == JITSCOPE_CELL_FUNCTION ? add_function(profile, (const void *)cell)
                                                               : 0;
}

static int add_values(struct jit_profile *profile, const struct jitscope_cell *cell) {
    if (holds_values(cell)) {
        const struct jitscope_value_cell *values = (const void *)cell;
        jitscope_cell_read_values(values, jitscope_key_to_jit_site(values->key), &profile->site_values);
        return 0;
    }
    if (JITSCOPE_LOAD(cell->type) != JITSCOPE_CELL_ADDRESS)
        return 0;
    const struct jitscope_address_cell *named = (const void *)cell;
    uint64_t address = JITSCOPE_LOAD(named->address), name_hash = JITSCOPE_LOAD(named->name_hash);
    return address && name_hash ? jitscope_table_put(&profile->name_of_address, address, name_hash) : 0;
}

static int add_chunk(struct jit_profile *profile, const struct jitscope_cell_chunk *chunk,
                     cell_adder *add_cell, struct jitscope_error *error) {
    struct jitscope_cell_walk walk = {.chunk = chunk};
    int result = chunk->flags == profile->flags ? 0 : -EBADMSG;
    for (const struct jitscope_cell *cell; result == 0 && (cell = jitscope_cell_next(&walk));)
        result = add_cell(profile, cell);
    return walk.failed || result == -EBADMSG ? bad_cell(&walk, error) : result;
}

/* A raw profile names a target only through a record, so one that has none gets a record that never ran. */
static int add_stand_in(struct jit_profile *profile, uint64_t name_hash) {
    static const uint64_t zeros[2], not_run[2] = {UINT64_MAX, UINT64_MAX};
    const struct jitscope_function_cell *cell = jitscope_table_get_pointer(&profile->cell_of_name, name_hash);
    if (!cell || jitscope_table_get(&profile->recorded_names, name_hash))
        return 0;
    struct jitscope_rt_record record = jitscope_function_cell_record(cell, profile->flags);
    record.counters = profile->flags & JITSCOPE_PROFRAW_BYTE_COVERAGE ? not_run : zeros;
    record.counter_count = jitscope_profraw_timestamp_counters(profile->flags) + 1;
    return add_record(profile, &record);
}

static int resolve_values(struct jit_profile *profile) {
    size_t kept = 0;
    for (size_t i = 0; i < profile->site_values.count; i++) {
        struct jitscope_site_value entry = profile->site_values.items[i];
        uint64_t record = jitscope_table_get(&profile->record_of_id, entry.site >> JITSCOPE_SITE_NUMBER_BITS);
        if (!record) /* The process is still running, and has registered the function meanwhile. */
            continue;
        unsigned kind = jitscope_site_kind(entry.site);
        entry.site = jitscope_site_number(record - 1, kind, jitscope_site_index(entry.site));
        if (kind == JITSCOPE_PROFRAW_CALL_TARGETS) {
            uint64_t name_hash = jitscope_table_get(&profile->name_of_address, entry.value);
            entry.value = name_hash ? name_hash : entry.value;
            int result = add_stand_in(profile, entry.value);
            if (result < 0)
                return result;
        }
        profile->site_values.items[kept++] = entry;
    }
    profile->site_values.count = kept;
    return jitscope_site_values_settle(&profile->site_values);
}

int jitscope_live_write_jit(const struct jitscope_cell_chunk *const *chunks, size_t chunk_count,
                            unsigned llvm_release, struct jitscope_error *error,
                            struct jitscope_byte_stream *stream) {
    struct jit_profile profile = {.flags = chunks[0]->flags};
    int result = 0;
    /* Counters first. Code may be running, and LLVM takes a site that lags behind them for one that is not
     * hot. */
    for (size_t i = 0; i < chunk_count && result == 0; i++)
        result = add_chunk(&profile, chunks[i], add_counters, error);
    for (size_t i = 0; i < chunk_count && result == 0; i++)
        result = add_chunk(&profile, chunks[i], add_values, error);
    if (result == 0 && (result = resolve_values(&profile)) == -EBADMSG)
        jitscope_error_set(error, result, "the name of a call target is damaged");
    if (result == 0 && profile.site_count > JITSCOPE_RECORDS_MAX_SITES)
        result =
            jitscope_error_set(error, -EFBIG, "over the limit of %d value sites", JITSCOPE_RECORDS_MAX_SITES);
    uint64_t version_word;
    if (result == 0)
        result = jitscope_records_version(profile.records.items, profile.records.count, profile.flags,
                                          llvm_release, &version_word);
    if (result == 0)
        result = jitscope_records_write(profile.records.items, profile.records.count, version_word,
                                        profile.site_values.items, profile.site_values.count, stream);
    free(profile.records.items);
    free(profile.site_values.items);
    jitscope_arena_free(&profile.counters);
    jitscope_table_free(&profile.record_of_id);
    jitscope_table_free(&profile.cell_of_name);
    jitscope_table_free(&profile.recorded_names);
    jitscope_table_free(&profile.name_of_address);
    return result;
}
