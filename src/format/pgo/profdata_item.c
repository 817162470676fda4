#include "format/pgo/profdata_item.h"

enum { HASH_VARIANTS = 1 << (64 - JITSCOPE_PROFDATA_NARROW_HASH_BITS) };

static unsigned kind_count(unsigned version) {
    return version >= JITSCOPE_PROFDATA_VTABLES_VERSION ? JITSCOPE_PROFILE_VALUE_KINDS
                                                        : JITSCOPE_PROFILE_VTABLES;
}

static size_t bitmap_bytes(const struct jitscope_profile_record *record, unsigned version) {
    if (version < JITSCOPE_PROFDATA_BITMAP_VERSION)
        return 0;
    size_t size = sizeof(uint64_t) + record->bitmap_size * jitscope_profdata_bitmap_stride(version);
    size_t uniformity = version >= JITSCOPE_PROFDATA_PACKED_BITMAP_VERSION ? sizeof(uint64_t) : 0;
    return size + jitscope_profraw_padding(size) + uniformity;
}

size_t jitscope_profdata_record_size(const struct jitscope_profile_record *record, unsigned version) {
    size_t values_size = jitscope_profvalues_size(record, kind_count(version));
    if (values_size > UINT32_MAX)
        return 0;
    return (2 + record->counter_count) * sizeof(uint64_t) + bitmap_bytes(record, version) + values_size;
}

static void write_record(struct jitscope_buffer *out, const struct jitscope_profile_record *record,
                         uint64_t hash, unsigned version) {
    const uint64_t head[] = {hash, record->counter_count};
    jitscope_buffer_bytes(out, head, sizeof head);
    jitscope_buffer_bytes(out, record->counters, record->counter_count * sizeof(uint64_t));
    size_t size = bitmap_bytes(record, version);
    uint8_t *bitmap = size ? jitscope_buffer_extend(out, size) : NULL;
    if (bitmap) {
        uint64_t count = record->bitmap_size;
        memset(bitmap, 0, size);
        memcpy(bitmap, &count, sizeof count);
        for (size_t i = 0; i < count; i++)
            bitmap[sizeof count + i * jitscope_profdata_bitmap_stride(version)] = record->bitmap[i];
    }
    jitscope_profvalues_write(out, record, kind_count(version));
}

bool jitscope_profdata_write_item(struct jitscope_buffer *out, const struct jitscope_profdata_entry *entry,
                                  unsigned version,
                                  bool (*needs_variants)(const struct jitscope_profile_record *record)) {
    const uint64_t head[] = {entry->name_hash, entry->name_size, 0};
    jitscope_buffer_bytes(out, head, sizeof head);
    size_t name_start = out->size;
    jitscope_buffer_bytes(out, entry->name, entry->name_size);
    bool has_variants = false;
    for (size_t i = 0; i < entry->record_count; i++) {
        const struct jitscope_profile_record *record = entry->records[i];
        uint64_t count = needs_variants && needs_variants(record) ? HASH_VARIANTS : 1;
        has_variants |= count > 1;
        for (uint64_t variant = 0; variant < count; variant++)
            write_record(out, record, record->hash + (variant << JITSCOPE_PROFDATA_NARROW_HASH_BITS),
                         version);
    }
    uint64_t size = out->size - name_start - entry->name_size;
    jitscope_buffer_patch(out, name_start - sizeof size, &size, sizeof size);
    return has_variants;
}
