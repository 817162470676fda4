#include "format/pgo/profraw_write.h"

#include <errno.h>

enum { MAX_RECORD_SIZE = 72, NEWEST_RELEASE = 23, LOOP_ENTRIES_RELEASE = 20, TIMESTAMPS_RELEASE = 17 };
enum { BITMAP_RELEASE = 18, ULEB_BITS = 7, ULEB_MORE = 0x80, MAX_ULEB_SIZE = 10 };

void jitscope_byte_stream_write(struct jitscope_byte_stream *stream, const void *bytes, size_t size) {
    if (size && !stream->result)
        stream->result = stream->write(stream->context, bytes, size);
}

static void write_u32_pair(struct jitscope_byte_stream *stream, uint32_t first, uint32_t second) {
    uint32_t pair[] = {first, second};
    jitscope_byte_stream_write(stream, pair, sizeof pair);
}

static void write_padding(struct jitscope_byte_stream *stream, uint64_t size) {
    static const uint8_t zeros[JITSCOPE_PROFRAW_ALIGNMENT];
    jitscope_byte_stream_write(stream, zeros, jitscope_profraw_padding(size));
}

static void write_section(struct jitscope_byte_stream *stream, struct jitscope_raw_section section) {
    jitscope_byte_stream_write(stream, section.data, section.size);
    write_padding(stream, section.size);
}

static unsigned version_of(uint64_t version_word) {
    return version_word & JITSCOPE_PROFRAW_VERSION_MASK;
}

static size_t padded(size_t size) {
    return size + jitscope_profraw_padding(size);
}

static size_t spare_size(const struct jitscope_raw_image *image, enum jitscope_raw_spare side) {
    return image->spare == side ? padded(image->counters.size) + padded(image->bitmap.size) : 0;
}

void jitscope_raw_image_fill_header(const struct jitscope_raw_image *image,
                                    uint64_t fields[JITSCOPE_PROFRAW_FIELDS]) {
    size_t spare_after = spare_size(image, JITSCOPE_RAW_SPARE_AFTER);
    const uint64_t all[JITSCOPE_PROFRAW_FIELDS] = {
        [JITSCOPE_PROFRAW_MAGIC] = JITSCOPE_PROFRAW_MAGIC_64,
        [JITSCOPE_PROFRAW_VERSION] = image->version_word,
        [JITSCOPE_PROFRAW_BINARY_IDS_SIZE] = image->binary_ids.size,
        [JITSCOPE_PROFRAW_RECORD_COUNT] = jitscope_raw_image_record_count(image),
        [JITSCOPE_PROFRAW_PADDING_BEFORE_COUNTERS] = spare_size(image, JITSCOPE_RAW_SPARE_BEFORE),
        [JITSCOPE_PROFRAW_COUNTER_COUNT] =
            image->counters.size / jitscope_profraw_counter_size(image->version_word),
        [JITSCOPE_PROFRAW_PADDING_AFTER_COUNTERS] =
            jitscope_profraw_padding(image->counters.size) + (image->bitmap.size ? 0 : spare_after),
        [JITSCOPE_PROFRAW_BITMAP_SIZE] = image->bitmap.size,
        [JITSCOPE_PROFRAW_PADDING_AFTER_BITMAP] =
            jitscope_profraw_padding(image->bitmap.size) + (image->bitmap.size ? spare_after : 0),
        [JITSCOPE_PROFRAW_NAMES_SIZE] = image->names.size,
        [JITSCOPE_PROFRAW_COUNTERS_DELTA] = image->counters_delta,
        [JITSCOPE_PROFRAW_BITMAP_DELTA] = image->bitmap_delta,
        [JITSCOPE_PROFRAW_NAMES_DELTA] = image->names_delta,
        [JITSCOPE_PROFRAW_VTABLE_COUNT] =
            image->vtables.size / jitscope_profraw_vtable_record_size(sizeof(uint64_t)),
        [JITSCOPE_PROFRAW_VTABLE_NAMES_SIZE] = image->vtable_names.size,
        [JITSCOPE_PROFRAW_LAST_VALUE_KIND] = image->layout.value_kinds - 1,
    };
    for (unsigned field = 0; field < JITSCOPE_PROFRAW_FIELDS; field++)
        fields[field] = jitscope_profraw_has_field(version_of(image->version_word), field) ? all[field] : 0;
}

void jitscope_raw_image_write_header(const struct jitscope_raw_image *image,
                                     struct jitscope_byte_stream *stream) {
    uint64_t fields[JITSCOPE_PROFRAW_FIELDS];
    jitscope_raw_image_fill_header(image, fields);
    size_t count = 0;
    for (unsigned field = 0; field < JITSCOPE_PROFRAW_FIELDS; field++)
        if (jitscope_profraw_has_field(version_of(image->version_word), field))
            fields[count++] = fields[field];
    jitscope_byte_stream_write(stream, fields, count * sizeof *fields);
}

/* ---- Value data ---- */

struct value_cursor {
    const struct jitscope_site_value *items;
    size_t count;
    size_t next;
};

/* Moves past the values of `site_count` sites from `first_site` on, and returns how many those are. */
static size_t take_values(struct value_cursor *cursor, uint64_t first_site, unsigned site_count) {
    while (cursor->next < cursor->count && cursor->items[cursor->next].site < first_site)
        cursor->next++;
    size_t start = cursor->next;
    while (cursor->next < cursor->count && cursor->items[cursor->next].site < first_site + site_count)
        cursor->next++;
    return cursor->next - start;
}

static void write_kind(struct jitscope_byte_stream *stream, uint64_t first_site, unsigned site_count,
                       struct value_cursor *cursor) {
    unsigned kind = jitscope_site_kind(first_site);
    write_u32_pair(stream, kind, site_count);
    struct value_cursor by_site = *cursor;
    for (unsigned site = 0; site < site_count; site += JITSCOPE_PROFRAW_ALIGNMENT) {
        uint8_t value_counts[JITSCOPE_PROFRAW_ALIGNMENT] = {0};
        for (unsigned i = 0; i < sizeof value_counts && site + i < site_count; i++)
            value_counts[i] = take_values(&by_site, first_site + site + i, 1);
        jitscope_byte_stream_write(stream, value_counts, sizeof value_counts);
    }
    size_t taken = take_values(cursor, first_site, site_count);
    for (size_t i = cursor->next - taken; i < cursor->next; i++) {
        const struct jitscope_site_value *entry = &cursor->items[i];
        uint64_t pair[] = {jitscope_raw_value_encode(entry->site, entry->value), entry->count};
        jitscope_byte_stream_write(stream, pair, sizeof pair);
    }
}

static void write_values(struct jitscope_byte_stream *stream, size_t record, const uint32_t *site_counts,
                         unsigned kind_limit, struct value_cursor *cursor) {
    uint32_t size = JITSCOPE_PROFRAW_VALUE_HEAD_SIZE, kind_count = 0;
    struct value_cursor ahead = *cursor;
    for (unsigned kind = 0; kind < kind_limit; kind++) {
        if (!site_counts[kind])
            continue;
        size_t value_count = take_values(&ahead, jitscope_site_number(record, kind, 0), site_counts[kind]);
        size += jitscope_profraw_value_kind_size(site_counts[kind], value_count);
        kind_count++;
    }
    if (!kind_count)
        return;
    write_u32_pair(stream, size, kind_count);
    for (unsigned kind = 0; kind < kind_limit; kind++)
        if (site_counts[kind])
            write_kind(stream, jitscope_site_number(record, kind, 0), site_counts[kind], cursor);
}

/* ---- Sections that a compiler laid out ---- */

size_t jitscope_raw_image_counters_offset(const struct jitscope_raw_image *image) {
    return jitscope_profraw_header_size(version_of(image->version_word)) + image->binary_ids.size +
           image->records.size + spare_size(image, JITSCOPE_RAW_SPARE_BEFORE);
}

size_t jitscope_raw_image_bitmap_offset(const struct jitscope_raw_image *image) {
    return jitscope_raw_image_counters_offset(image) + padded(image->counters.size);
}

/* A spare set starts as a copy, so that it is never far from the truth if the power fails. */
void jitscope_raw_image_write_sections(const struct jitscope_raw_image *image,
                                       struct jitscope_byte_stream *stream) {
    jitscope_raw_image_write_header(image, stream);
    write_section(stream, image->binary_ids);
    write_section(stream, image->records);
    for (int sets = image->spare == JITSCOPE_RAW_NO_SPARE ? 1 : 2; sets > 0; sets--) {
        write_section(stream, image->counters);
        write_section(stream, image->bitmap);
    }
    write_section(stream, image->names);
    write_section(stream, image->vtables);
    write_section(stream, image->vtable_names);
}

static void write_values_of(struct jitscope_byte_stream *stream, const struct jitscope_raw_image *image,
                            size_t record, struct value_cursor *cursor) {
    uint32_t site_counts[JITSCOPE_PROFRAW_VALUE_KINDS];
    for (unsigned kind = 0; kind < JITSCOPE_PROFRAW_VALUE_KINDS; kind++)
        site_counts[kind] = jitscope_raw_image_site_count(image, record, kind);
    write_values(stream, record, site_counts, JITSCOPE_PROFRAW_VALUE_KINDS, cursor);
}

void jitscope_raw_image_write_values(const struct jitscope_raw_image *image, size_t record,
                                     const struct jitscope_site_value *site_values, size_t value_count,
                                     struct jitscope_byte_stream *stream) {
    write_values_of(stream, image, record, &(struct value_cursor){site_values, value_count, 0});
}

int jitscope_raw_image_write(const struct jitscope_raw_image *image,
                             const struct jitscope_site_value *site_values, size_t value_count,
                             struct jitscope_byte_stream *stream) {
    jitscope_raw_image_write_sections(image, stream);
    struct value_cursor cursor = {site_values, value_count, 0};
    size_t end = jitscope_raw_image_record_count(image);
    for (size_t record = 0; (record = jitscope_raw_image_next_with_sites(image, record, end)) < end; record++)
        write_values_of(stream, image, record, &cursor);
    return stream->result;
}

static int measure(void *total, const void *bytes, size_t size) {
    (void)bytes;
    *(uint64_t *)total += size;
    return 0;
}

uint64_t jitscope_raw_image_size(const struct jitscope_raw_image *image) {
    uint64_t size = 0;
    jitscope_raw_image_write(image, NULL, 0, &(struct jitscope_byte_stream){measure, &size, 0});
    return size;
}

/* ---- Functions that lie anywhere ---- */

static const struct {
    uint64_t ours, llvms;
} known_flags[] = {
    {JITSCOPE_RT_IR, JITSCOPE_PROFRAW_IR},
    {JITSCOPE_RT_ENTRY_FIRST, JITSCOPE_PROFRAW_ENTRY_FIRST},
    {JITSCOPE_RT_LOOP_ENTRIES, JITSCOPE_PROFRAW_LOOP_ENTRIES},
    {JITSCOPE_RT_BYTE_COUNTERS, JITSCOPE_PROFRAW_BYTE_COVERAGE},
    {JITSCOPE_RT_ENTRY_ONLY, JITSCOPE_PROFRAW_ENTRY_ONLY},
    {JITSCOPE_RT_TIMESTAMPS, JITSCOPE_PROFRAW_TEMPORAL},
};

bool jitscope_records_flags_are_known(uint64_t flags) {
    for (size_t i = 0; i < sizeof known_flags / sizeof *known_flags; i++)
        flags &= ~known_flags[i].llvms;
    return !flags;
}

int jitscope_records_flags(uint64_t rt_flags, uint64_t *flags_out) {
    uint64_t result = 0;
    for (size_t i = 0; i < sizeof known_flags / sizeof *known_flags; i++) {
        if (rt_flags & known_flags[i].ours)
            result |= known_flags[i].llvms;
        rt_flags &= ~known_flags[i].ours;
    }
    if (rt_flags)
        return -EINVAL;
    *flags_out = result;
    return 0;
}

int jitscope_records_version(const struct jitscope_rt_record *records, size_t count, uint64_t flags,
                             unsigned llvm_release, uint64_t *version_word_out) {
    unsigned version = jitscope_profraw_version_of_llvm(llvm_release);
    if (version < JITSCOPE_PROFRAW_RELATIVE_VERSION || llvm_release > NEWEST_RELEASE ||
        (flags & JITSCOPE_PROFRAW_LOOP_ENTRIES && llvm_release < LOOP_ENTRIES_RELEASE) ||
        (flags & JITSCOPE_PROFRAW_TEMPORAL && llvm_release < TIMESTAMPS_RELEASE))
        return -ENOTSUP;
    for (size_t i = 0; i < count; i++)
        if (records[i].bitmap_size && llvm_release < BITMAP_RELEASE)
            return -ENOTSUP;
    *version_word_out = version | flags;
    return 0;
}

bool jitscope_name_is_valid(const char *name, size_t size) {
    if (!name || size == 0 || size > JITSCOPE_RT_MAX_COUNTERS)
        return false;
    for (size_t i = 0; i < size; i++)
        if (name[i] == JITSCOPE_PROFRAW_NAME_SEPARATOR)
            return false;
    return true;
}

bool jitscope_record_is_valid(const struct jitscope_rt_record *record, uint64_t flags) {
    for (unsigned kind = 0; kind < JITSCOPE_RT_KINDS; kind++)
        if (record->site_counts[kind] > JITSCOPE_RT_MAX_SITES)
            return false;
    return record->counter_count > jitscope_profraw_timestamp_counters(flags) &&
           record->counter_count <= JITSCOPE_RT_MAX_COUNTERS &&
           record->bitmap_size <= JITSCOPE_RT_MAX_COUNTERS &&
           jitscope_name_is_valid(record->name, record->name_size);
}

#define SET_FIELD(type, bytes, offset, value)                                                                \
    __builtin_memcpy((bytes) + (offset), &(type){value}, sizeof(type))

/* Pointers are relative to their record. With deltas of 0, the sections seem to start where the records do.
 */
static void write_records(struct jitscope_byte_stream *stream, const struct jitscope_rt_record *records,
                          size_t count, const struct jitscope_raw_image *image) {
    const struct jitscope_profraw_record_layout *layout = &image->layout;
    uint64_t counters_offset = 0, bitmap_offset = 0;
    for (size_t i = 0; i < count; i++) {
        const struct jitscope_rt_record *record = &records[i];
        uint8_t bytes[MAX_RECORD_SIZE] = {0};
        SET_FIELD(uint64_t, bytes, JITSCOPE_PROFRAW_NAME_HASH_OFFSET, record->name_hash);
        SET_FIELD(uint64_t, bytes, JITSCOPE_PROFRAW_FUNCTION_HASH_OFFSET, record->hash);
        SET_FIELD(uint64_t, bytes, layout->counters, counters_offset - i * layout->size);
        SET_FIELD(uint64_t, bytes, layout->function, record->name_hash);
        SET_FIELD(uint32_t, bytes, layout->counter_count, record->counter_count);
        for (unsigned kind = 0; kind < layout->value_kinds; kind++)
            SET_FIELD(uint16_t, bytes, layout->site_counts + kind * sizeof(uint16_t),
                      record->site_counts[kind]);
        if (record->bitmap_size) {
            SET_FIELD(uint64_t, bytes, layout->bitmap, bitmap_offset - i * layout->size);
            SET_FIELD(uint32_t, bytes, layout->bitmap_size, record->bitmap_size);
        }
        jitscope_byte_stream_write(stream, bytes, layout->size);
        counters_offset += record->counter_count * jitscope_profraw_counter_size(image->version_word);
        bitmap_offset += record->bitmap_size;
    }
}

/* Each name is a chunk of its own: its size, then 0 for "not compressed". Returns the size of that head. */
static size_t encode_name_head(size_t name_size, uint8_t *head) {
    size_t size = 0;
    for (; name_size >= ULEB_MORE; name_size >>= ULEB_BITS)
        head[size++] = name_size | ULEB_MORE;
    head[size++] = name_size;
    head[size++] = 0;
    return size;
}

int jitscope_records_write(const struct jitscope_rt_record *records, size_t count, uint64_t version_word,
                           const struct jitscope_site_value *site_values, size_t value_count,
                           struct jitscope_byte_stream *stream) {
    size_t counter_size = jitscope_profraw_counter_size(version_word);
    uint8_t name_head[MAX_ULEB_SIZE + 1];
    struct jitscope_raw_image image = {
        .version_word = version_word,
        .layout = jitscope_profraw_record_layout(version_of(version_word), sizeof(uint64_t)),
    };
    for (size_t i = 0; i < count; i++) {
        image.records.size += image.layout.size;
        image.counters.size += records[i].counter_count * counter_size;
        image.bitmap.size += records[i].bitmap_size;
        image.names.size += encode_name_head(records[i].name_size, name_head) + records[i].name_size;
    }
    jitscope_raw_image_write_header(&image, stream);
    write_records(stream, records, count, &image);
    for (size_t i = 0; i < count; i++)
        jitscope_byte_stream_write(stream, records[i].counters, records[i].counter_count * counter_size);
    write_padding(stream, image.counters.size);
    for (size_t i = 0; i < count; i++)
        jitscope_byte_stream_write(stream, records[i].bitmap, records[i].bitmap_size);
    write_padding(stream, image.bitmap.size);
    for (size_t i = 0; i < count; i++) {
        jitscope_byte_stream_write(stream, name_head, encode_name_head(records[i].name_size, name_head));
        jitscope_byte_stream_write(stream, records[i].name, records[i].name_size);
    }
    write_padding(stream, image.names.size);
    struct value_cursor cursor = {site_values, value_count, 0};
    for (size_t i = 0; i < count; i++)
        write_values(stream, i, records[i].site_counts, image.layout.value_kinds, &cursor);
    return stream->result;
}
