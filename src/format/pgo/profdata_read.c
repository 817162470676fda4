#include <errno.h>

#include "format/pgo/profdata.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "indexed profiles are used in place");

enum { MD5_HASH_TYPE = 0, SUMMARY_CUTOFF_WORDS = 3, TRACE_HEAD_SIZE = 2 * sizeof(uint64_t) };

static struct jitscope_reader at(struct jitscope_reader file, uint64_t offset) {
    file.position = 0;
    jitscope_reader_bytes(&file, offset);
    return file;
}

static inline const uint8_t *read_array(struct jitscope_reader *reader, uint64_t count, size_t item_size) {
    return jitscope_reader_bytes(reader, jitscope_saturating_multiply(count, item_size));
}

static int missing(struct jitscope_error *error, uint64_t offset, const char *what, size_t file_size) {
    return jitscope_profrecord_fail(error, offset, "truncated or damaged: expected %s in a file of %zu bytes",
                                    what, file_size);
}

static void skip_summary(struct jitscope_reader *reader) {
    uint64_t field_count = jitscope_reader_u64(reader), cutoff_count = jitscope_reader_u64(reader);
    read_array(reader, field_count, sizeof(uint64_t));
    read_array(reader, cutoff_count, SUMMARY_CUTOFF_WORDS * sizeof(uint64_t));
}

static int open_buckets(struct jitscope_reader reader, uint64_t offset, struct jitscope_error *error,
                        struct jitscope_profdata *file) {
    struct jitscope_reader index = at(reader, offset);
    file->bucket_count = jitscope_reader_u64(&index);
    file->name_count = jitscope_reader_u64(&index);
    file->bucket_offsets =
        jitscope_reader_slice(&index, jitscope_saturating_multiply(file->bucket_count, sizeof(uint64_t)));
    if (index.failed || offset < reader.position || __builtin_popcountll(file->bucket_count) != 1)
        return missing(error, offset, "the index of the hash table", reader.size);
    file->items = reader;
    file->items.size = offset;
    return 0;
}

static int open_traces(struct jitscope_reader traces, struct jitscope_error *error,
                       struct jitscope_profdata *file) {
    file->trace_count = jitscope_reader_u64(&traces);
    file->traces_seen = jitscope_reader_u64(&traces);
    file->traces = traces;
    jitscope_reader_expect(&traces, file->trace_count, TRACE_HEAD_SIZE);
    for (uint64_t i = 0; i < file->trace_count && !traces.failed; i++)
        jitscope_profdata_read_trace(&traces);
    return traces.failed ? missing(error, traces.position, "temporal traces", traces.size) : 0;
}

static struct jitscope_reader sized_section(struct jitscope_reader file, uint64_t offset) {
    if (!offset)
        return jitscope_reader_over(NULL, 0);
    struct jitscope_reader section = at(file, offset);
    uint64_t size = jitscope_reader_u64(&section);
    return jitscope_reader_slice(&section, size);
}

static int open_sections(struct jitscope_reader reader, const uint64_t offsets[JITSCOPE_PROFDATA_SECTIONS],
                         struct jitscope_error *error, struct jitscope_profdata *file) {
    int result = open_buckets(reader, offsets[JITSCOPE_PROFDATA_BUCKETS], error, file);
    if (result < 0)
        return result;
    file->binary_ids = sized_section(reader, offsets[JITSCOPE_PROFDATA_BINARY_IDS]);
    result = jitscope_profids_check(file->binary_ids, offsets[JITSCOPE_PROFDATA_BINARY_IDS], error);
    if (result < 0)
        return result;
    file->vtable_names = sized_section(reader, offsets[JITSCOPE_PROFDATA_VTABLE_NAMES]);
    file->vtable_names_offset = offsets[JITSCOPE_PROFDATA_VTABLE_NAMES] + sizeof(uint64_t);
    if (file->vtable_names.failed)
        return missing(error, offsets[JITSCOPE_PROFDATA_VTABLE_NAMES], "vtable names", reader.size);
    if (!offsets[JITSCOPE_PROFDATA_TRACES])
        return 0;
    return open_traces(at(reader, offsets[JITSCOPE_PROFDATA_TRACES]), error, file);
}

int jitscope_profdata_open(const void *bytes, size_t size, struct jitscope_error *error,
                           struct jitscope_profdata *file_out) {
    struct jitscope_reader reader = jitscope_reader_over(bytes, size);
    if (jitscope_reader_u64(&reader) != JITSCOPE_PROFDATA_MAGIC)
        return jitscope_profrecord_fail(error, 0,
                                        "expected an indexed profile; `jitscope profdata merge` makes one");
    uint64_t version_word = jitscope_reader_u64(&reader);
    struct jitscope_profdata file = {.version = version_word & JITSCOPE_PROFRAW_VERSION_MASK};
    if (!reader.failed &&
        (file.version < JITSCOPE_PROFDATA_FIRST_VERSION || file.version > JITSCOPE_PROFDATA_NEWEST_VERSION))
        return jitscope_error_set(
            error, -ENOTSUP, "offset 8: unknown indexed profile version %u; this jitscope reads %d to %d",
            file.version, JITSCOPE_PROFDATA_FIRST_VERSION, JITSCOPE_PROFDATA_NEWEST_VERSION);
    int result = jitscope_profrecord_flags(version_word, error, &file.flags);
    if (result < 0)
        return result;
    jitscope_reader_u64(&reader); /* once the largest count of a function */
    size_t hash_type_offset = reader.position;
    if (jitscope_reader_u64(&reader) != MD5_HASH_TYPE)
        return jitscope_profrecord_fail(error, hash_type_offset, "expected hash type 0, which is MD5");
    uint64_t offsets[JITSCOPE_PROFDATA_SECTIONS] = {0};
    for (unsigned i = 0; i < jitscope_profdata_section_count(file.version); i++)
        offsets[i] = jitscope_reader_u64(&reader);
    if (file.version >= JITSCOPE_PROFDATA_SUMMARY_VERSION) {
        skip_summary(&reader);
        if (file.flags & JITSCOPE_PROFILE_CONTEXT_SENSITIVE)
            skip_summary(&reader);
    }
    if (reader.failed)
        return missing(error, reader.position, "a header and a summary", size);
    result = open_sections(reader, offsets, error, &file);
    if (result == 0)
        *file_out = file;
    return result;
}

struct jitscope_profdata_cursor jitscope_profdata_all(const struct jitscope_profdata *file) {
    return (struct jitscope_profdata_cursor){.reader = file->items, .left = file->name_count};
}

int jitscope_profdata_bucket(const struct jitscope_profdata *file, uint64_t name_hash,
                             struct jitscope_error *error, struct jitscope_profdata_cursor *cursor_out) {
    uint64_t bucket = name_hash & (file->bucket_count - 1);
    struct jitscope_reader slot = at(file->bucket_offsets, bucket * sizeof(uint64_t));
    uint64_t offset = jitscope_reader_u64(&slot);
    struct jitscope_reader reader = at(file->items, offset);
    uint16_t count = offset ? jitscope_reader_u16(&reader) : 0;
    if (reader.failed)
        return jitscope_profrecord_fail(error, offset, "bucket %" PRIu64 " lies outside the hash table",
                                        bucket);
    *cursor_out = (struct jitscope_profdata_cursor){reader, count, count};
    return 0;
}

int jitscope_profdata_read_item(struct jitscope_profdata_cursor *cursor, struct jitscope_error *error,
                                struct jitscope_profdata_item *item_out) {
    struct jitscope_reader reader = {cursor->reader.data, cursor->reader.size,
                                     .position = cursor->reader.position};
    uint64_t left_in_bucket = cursor->left_in_bucket ? cursor->left_in_bucket : jitscope_reader_u16(&reader);
    uint64_t name_hash = jitscope_reader_u64(&reader), name_size = jitscope_reader_u64(&reader);
    uint64_t records_size = jitscope_reader_u64(&reader);
    const char *name = (const char *)jitscope_reader_bytes(&reader, name_size);
    size_t records_offset = reader.position;
    jitscope_reader_bytes(&reader, records_size);
    if (reader.failed || !left_in_bucket || !name_size || !records_size)
        return jitscope_profrecord_fail(error, cursor->reader.position,
                                        "expected a name and its records before offset %zu", reader.size);
    *item_out = (struct jitscope_profdata_item){
        name_hash, name, name_size, {reader.data, reader.position, .position = records_offset}};
    cursor->reader.position = reader.position;
    cursor->left_in_bucket = left_in_bucket - 1;
    cursor->left--;
    return 0;
}

int jitscope_profdata_read_end(const struct jitscope_profdata *file, struct jitscope_profdata_cursor cursor,
                               struct jitscope_error *error, bool *has_variants_out) {
    size_t offset = cursor.reader.position;
    bool is_padding = jitscope_reader_left(&cursor.reader) < JITSCOPE_PROFRAW_ALIGNMENT;
    if (!is_padding && jitscope_reader_u64(&cursor.reader) != JITSCOPE_PROFDATA_VARIANTS_MARK)
        return jitscope_profrecord_fail(error, offset,
                                        "the hash table holds more than the %" PRIu64 " names it declares",
                                        file->name_count);
    *has_variants_out = !is_padding;
    return 0;
}

static inline void read_bitmap(struct jitscope_reader *reader, unsigned version,
                               struct jitscope_profdata_record *record) {
    record->bitmap_size = version >= JITSCOPE_PROFDATA_BITMAP_VERSION ? jitscope_reader_u64(reader) : 0;
    record->bitmap = read_array(reader, record->bitmap_size, jitscope_profdata_bitmap_stride(version));
    record->has_uniformity = false;
    if (version < JITSCOPE_PROFDATA_PACKED_BITMAP_VERSION)
        return;
    jitscope_reader_bytes(reader, jitscope_profraw_padding(record->bitmap_size));
    uint64_t uniformity_size = jitscope_reader_u64(reader);
    jitscope_reader_bytes(reader, uniformity_size);
    jitscope_reader_bytes(reader, jitscope_profraw_padding(uniformity_size));
    record->has_uniformity = uniformity_size > 0;
}

int jitscope_profdata_read_record(struct jitscope_profdata_item *item, unsigned version,
                                  struct jitscope_error *error, struct jitscope_profdata_record *record_out) {
    struct jitscope_reader reader = {item->records.data, item->records.size,
                                     .position = item->records.position};
    record_out->hash = jitscope_reader_u64(&reader);
    record_out->counter_count = version >= JITSCOPE_PROFDATA_SEVERAL_RECORDS_VERSION
                                    ? jitscope_reader_u64(&reader)
                                    : jitscope_reader_left(&reader) / sizeof(uint64_t);
    record_out->counters = read_array(&reader, record_out->counter_count, sizeof(uint64_t));
    read_bitmap(&reader, version, record_out);
    if (reader.failed || !record_out->counter_count)
        return jitscope_profrecord_fail(error, item->records.position,
                                        "expected a hash and counters before offset %zu", reader.size);
    item->records.position = reader.position;
    if (version >= JITSCOPE_PROFDATA_VALUES_VERSION)
        return jitscope_profvalues_read(&item->records, error, &record_out->values);
    record_out->values = (struct jitscope_profvalues){0};
    return 0;
}

int jitscope_profdata_decode(const struct jitscope_profdata_item *item,
                             const struct jitscope_profdata_record *record, unsigned version,
                             struct jitscope_profrecord *draft) {
    jitscope_profrecord_clear(draft);
    draft->record.name = item->name;
    draft->name_size = item->name_size;
    draft->record.hash = record->hash;
    jitscope_buffer_bytes(&draft->counters, record->counters, record->counter_count * sizeof(uint64_t));
    for (size_t i = 0; i < record->bitmap_size; i++)
        jitscope_buffer_u8(&draft->bitmap, record->bitmap[i * jitscope_profdata_bitmap_stride(version)]);
    jitscope_profvalues_decode(&record->values, draft);
    return jitscope_profrecord_finish(draft);
}

struct jitscope_proftrace jitscope_profdata_read_trace(struct jitscope_reader *traces) {
    uint64_t weight = jitscope_reader_u64(traces);
    uint64_t length = jitscope_reader_u64(traces);
    const uint8_t *names = read_array(traces, length, sizeof(uint64_t));
    return (struct jitscope_proftrace){weight, names ? length : 0, names};
}
