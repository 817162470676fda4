#include "format/pgo/profdata_blank.h"

#include <errno.h>

#include "base/prefetch.h"
#include "format/pgo/profraw.h"

enum { RECORD_HEAD_SIZE = 2 * sizeof(uint64_t) };

/* So much is fetched ahead for each item, since a loop up to its own size would end at a wrong guess. */
enum { USUAL_ITEM_SIZE = 5 * JITSCOPE_CACHE_LINE };

/* Offsets are from the item's start, which is its bucket's if it is the first there. */
struct jitscope_blank_item {
    uint32_t size;
    uint32_t records_offset;
    uint32_t counters_size; /* of the first record */
    uint32_t counter_count; /* of all */
    uint16_t record_count;
    uint16_t name_offset; /* the size of the records is just before the name */
};

void jitscope_profdata_blank_free(struct jitscope_profdata_blank *blank) {
    jitscope_buffer_free(&blank->bytes);
    free(blank->items.items);
    *blank = (struct jitscope_profdata_blank){0};
}

static bool read_plain_record(struct jitscope_profdata_item *item, unsigned version,
                              struct jitscope_profdata_record *record_out) {
    struct jitscope_error unused;
    return jitscope_profdata_read_record(item, version, &unused, record_out) == 0 &&
           !record_out->has_uniformity && !jitscope_profdata_is_pseudo(record_out->counters);
}

static void write_blank_record(struct jitscope_buffer *out, const struct jitscope_profdata_record *record,
                               unsigned version) {
    const uint64_t head[] = {record->hash, record->counter_count};
    jitscope_buffer_bytes(out, head, sizeof head);
    jitscope_buffer_zeros(out, record->counter_count * sizeof(uint64_t));
    if (version >= JITSCOPE_PROFDATA_BITMAP_VERSION) {
        size_t size = record->bitmap_size * jitscope_profdata_bitmap_stride(version);
        size_t uniformity = version >= JITSCOPE_PROFDATA_PACKED_BITMAP_VERSION ? sizeof(uint64_t) : 0;
        jitscope_buffer_u64(out, record->bitmap_size);
        jitscope_buffer_zeros(out, size + jitscope_profraw_padding(size) + uniformity);
    }
    size_t site_counts[JITSCOPE_PROFILE_VALUE_KINDS];
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        site_counts[kind] = record->values.kinds[kind].site_count;
    jitscope_profvalues_write_blank(out, site_counts);
}

int jitscope_profdata_blank_add(struct jitscope_profdata_blank *blank, size_t start,
                                struct jitscope_profdata_item item) {
    if (blank->version < JITSCOPE_PROFDATA_VALUES_VERSION || item.records.size - start > UINT32_MAX)
        return -ENOTSUP;
    struct jitscope_blank_item added = {.records_offset = item.records.position - start,
                                        .name_offset = item.records.position - start - item.name_size};
    size_t own_start = blank->bytes.size;
    jitscope_buffer_bytes(&blank->bytes, item.records.data + start, added.records_offset);
    for (struct jitscope_profdata_record record; jitscope_reader_left(&item.records); added.record_count++) {
        if (added.record_count == UINT16_MAX || !read_plain_record(&item, blank->version, &record))
            return -ENOTSUP;
        if (!added.record_count)
            added.counters_size = record.counter_count * sizeof(uint64_t);
        added.counter_count += record.counter_count;
        write_blank_record(&blank->bytes, &record, blank->version);
    }
    added.size = blank->bytes.size - own_start;
    uint64_t records_size = added.size - added.records_offset;
    jitscope_buffer_patch(&blank->bytes, own_start + added.name_offset - sizeof records_size, &records_size,
                          sizeof records_size);
    if (blank->bytes.failed || JITSCOPE_ARRAY_RESERVE(&blank->items, blank->items.count + 1) < 0)
        return -ENOMEM;
    blank->items.items[blank->items.count++] = added;
    blank->counter_count += added.counter_count;
    return 0;
}

struct comparison {
    unsigned version;
    struct jitscope_reader file;        /* at the item */
    const uint8_t *blank;               /* likewise */
    size_t first_record, first_counter; /* of the item */
    struct jitscope_profdata_changes *changes;
};

static bool agree(const struct comparison *comparison, size_t from, size_t to) {
    return to <= jitscope_reader_left(&comparison->file) &&
           memcmp(comparison->file.data + comparison->file.position + from, comparison->blank + from,
                  to - from) == 0;
}

static bool same_shape(const struct jitscope_profdata_record *a, const struct jitscope_profdata_record *b) {
    bool same =
        a->hash == b->hash && a->counter_count == b->counter_count && a->bitmap_size == b->bitmap_size;
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        same &= a->values.kinds[kind].site_count == b->values.kinds[kind].site_count;
    return same;
}

/* Values make an item longer than its blank, so the two are parsed side by side. */
static int compare_records(struct comparison *comparison, const struct jitscope_blank_item *item) {
    size_t size_offset = item->name_offset - sizeof(uint64_t);
    if (!agree(comparison, 0, size_offset) || !agree(comparison, item->name_offset, item->records_offset))
        return -ENOTSUP;
    struct jitscope_reader *file = &comparison->file;
    uint64_t size = jitscope_profraw_load(file->data + file->position + size_offset, sizeof size, false);
    size_t start = file->position += item->records_offset;
    if (!jitscope_reader_bytes(file, size))
        return -ENOTSUP;
    struct jitscope_profdata_item given = {.records = {file->data, file->position, .position = start}};
    struct jitscope_profdata_item kept = {
        .records = {comparison->blank, item->size, .position = item->records_offset}};
    for (size_t i = 0; i < item->record_count; i++) {
        struct jitscope_record_change *change = JITSCOPE_ARRAY_PUSH(&comparison->changes->records);
        if (!change)
            return -ENOMEM;
        change->position = comparison->first_record + i;
        struct jitscope_profdata_record blank;
        if (!read_plain_record(&given, comparison->version, &change->record) ||
            !read_plain_record(&kept, comparison->version, &blank) || !same_shape(&change->record, &blank))
            return -ENOTSUP;
    }
    return jitscope_reader_left(&given.records) ? -ENOTSUP : 0;
}

/* They are copied while they are in the cache. */
static int note_counts(struct comparison *comparison, const uint8_t *counters, size_t count) {
    struct jitscope_profdata_changes *changes = comparison->changes;
    if (JITSCOPE_ARRAY_RESERVE(&changes->counts, changes->counts.count + count) < 0)
        return -ENOMEM;
    struct jitscope_count_change *next = changes->counts.items + changes->counts.count;
    for (size_t i = 0, first = comparison->first_counter; i < count; i++) {
        uint64_t value = jitscope_profraw_load(counters + i * sizeof value, sizeof value, false);
        *next = (struct jitscope_count_change){first + i, value};
        next += value > 0;
    }
    changes->counts.count = next - changes->counts.items;
    return 0;
}

static int compare_item(struct comparison *comparison, const struct jitscope_blank_item *item) {
    size_t start = comparison->file.position;
    size_t from = item->records_offset + RECORD_HEAD_SIZE, to = from + item->counters_size;
    if (agree(comparison, 0, item->size)) {
        comparison->file.position += item->size;
        return 0;
    }
    if (!agree(comparison, 0, from) || !agree(comparison, to, item->size) ||
        jitscope_profdata_is_pseudo(comparison->file.data + start + from))
        return compare_records(comparison, item);
    comparison->file.position += item->size;
    return note_counts(comparison, comparison->file.data + start + from,
                       item->counters_size / sizeof(uint64_t));
}

int jitscope_profdata_blank_compare(const struct jitscope_profdata_blank *blank,
                                    const struct jitscope_profdata *file,
                                    struct jitscope_profdata_changes *changes,
                                    struct jitscope_profdata_cursor *end_out) {
    if (file->version != blank->version || file->name_count != blank->items.count)
        return -ENOTSUP;
    struct comparison comparison = {blank->version, file->items, blank->bytes.data, .changes = changes};
    for (size_t i = 0; i < blank->items.count; i++) {
        const struct jitscope_blank_item *item = &blank->items.items[i];
        for (size_t offset = 0; offset < USUAL_ITEM_SIZE; offset += JITSCOPE_CACHE_LINE) {
            jitscope_profraw_read_ahead(comparison.file.data + comparison.file.position + offset);
            jitscope_profraw_read_ahead(comparison.blank + offset);
        }
        int result = compare_item(&comparison, item);
        if (result < 0)
            return result;
        comparison.blank += item->size;
        comparison.first_counter += item->counter_count;
        comparison.first_record += item->record_count;
    }
    *end_out = (struct jitscope_profdata_cursor){.reader = comparison.file};
    return 0;
}
