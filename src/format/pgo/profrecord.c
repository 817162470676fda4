#include "format/pgo/profrecord.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/array.h"

_Static_assert(JITSCOPE_PROFRAW_IR >> JITSCOPE_PROFILE_FLAG_SHIFT == JITSCOPE_PROFILE_IR, "flags agree");
_Static_assert((int)JITSCOPE_PROFRAW_VALUE_KINDS == (int)JITSCOPE_PROFILE_VALUE_KINDS, "kinds agree");
_Static_assert(sizeof(struct jitscope_profile_value) == JITSCOPE_PROFRAW_VALUE_SIZE,
               "values are copied whole");

int jitscope_profrecord_fail(struct jitscope_error *error, size_t offset, const char *format, ...) {
    struct jitscope_error cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.message, sizeof cause.message, format, arguments);
    va_end(arguments);
    return jitscope_error_set(error, -EBADMSG, "offset %zu: %s", offset, cause.message);
}

int jitscope_profrecord_flags(uint64_t version_word, struct jitscope_error *error, unsigned *flags_out) {
    if (version_word & JITSCOPE_PROFRAW_MEMPROF)
        return jitscope_error_set(error, -ENOTSUP, "this holds a MemProf profile; use llvm-profdata for it");
    uint64_t known = (uint64_t)JITSCOPE_PROFILE_ALL_FLAGS << JITSCOPE_PROFILE_FLAG_SHIFT |
                     JITSCOPE_PROFRAW_DEBUG_CORRELATED | JITSCOPE_PROFRAW_VERSION_MASK;
    if (version_word & ~known)
        return jitscope_error_set(error, -ENOTSUP,
                                  "offset 8: unknown flags %#" PRIx64 "; a newer jitscope may know them",
                                  version_word & ~known);
    *flags_out = (version_word >> JITSCOPE_PROFILE_FLAG_SHIFT) & JITSCOPE_PROFILE_ALL_FLAGS;
    return 0;
}

static inline void each_buffer(struct jitscope_profrecord *draft, void (*apply)(struct jitscope_buffer *)) {
    apply(&draft->counters);
    apply(&draft->bitmap);
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++) {
        apply(&draft->sites[kind]);
        apply(&draft->values[kind]);
    }
}

void jitscope_profrecord_free(struct jitscope_profrecord *draft) {
    each_buffer(draft, jitscope_buffer_free);
}

void jitscope_profrecord_clear(struct jitscope_profrecord *draft) {
    each_buffer(draft, jitscope_buffer_clear);
}

void jitscope_profrecord_add_site(struct jitscope_profrecord *draft, unsigned kind, size_t value_count) {
    struct jitscope_profile_site site = {.value_count = value_count};
    jitscope_buffer_bytes(&draft->sites[kind], &site, sizeof site);
}

int jitscope_profrecord_finish(struct jitscope_profrecord *draft) {
    if (draft->counters.failed || draft->bitmap.failed)
        return -ENOMEM;
    struct jitscope_profile_record *record = &draft->record;
    record->struct_size = sizeof *record;
    record->counters = (const uint64_t *)draft->counters.data;
    record->counter_count = draft->counters.size / sizeof(uint64_t);
    record->bitmap = draft->bitmap.data;
    record->bitmap_size = draft->bitmap.size;
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++) {
        if (draft->sites[kind].failed || draft->values[kind].failed)
            return -ENOMEM;
        struct jitscope_profile_site *sites = (struct jitscope_profile_site *)draft->sites[kind].data;
        const struct jitscope_profile_value *values = (const void *)draft->values[kind].data;
        size_t site_count = draft->sites[kind].size / sizeof *sites;
        for (size_t i = 0, first = 0; i < site_count; first += sites[i++].value_count)
            sites[i].values = sites[i].value_count ? values + first : NULL;
        record->kinds[kind] = (struct jitscope_profile_sites){sites, site_count};
    }
    return 0;
}

/* Its padding goes with the sites' counts, so that they can be added up a word at a time. */
static size_t count_values(const uint8_t *value_counts, size_t site_count) {
    enum { BYTE_BITS = 8, TOP_PAIR = 48 };
    const uint64_t even_bytes = 0x00ff00ff00ff00ffU, every_pair = 0x0001000100010001U;
    size_t count = 0;
    for (size_t site = 0; site < site_count; site += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, value_counts + site, sizeof word);
        word <<= BYTE_BITS * (sizeof word - JITSCOPE_MIN(site_count - site, sizeof word));
        count += ((word & even_bytes) + (word >> BYTE_BITS & even_bytes)) * every_pair >> TOP_PAIR;
    }
    return count;
}

static bool read_kind(struct jitscope_reader *block, struct jitscope_profvalues *values) {
    uint32_t kind = jitscope_reader_u32(block), site_count = jitscope_reader_u32(block);
    const uint8_t *value_counts =
        jitscope_reader_bytes(block, site_count + jitscope_profraw_padding(site_count));
    if (!value_counts || kind >= JITSCOPE_PROFILE_VALUE_KINDS || values->kinds[kind].value_counts)
        return false;
    size_t value_count = count_values(value_counts, site_count);
    values->kinds[kind] = (struct jitscope_profvalues_kind){
        site_count, value_count, value_counts,
        jitscope_reader_bytes(block, value_count * JITSCOPE_PROFRAW_VALUE_SIZE)};
    return !block->failed;
}

int jitscope_profvalues_read(struct jitscope_reader *reader, struct jitscope_error *error,
                             struct jitscope_profvalues *values_out) {
    size_t offset = reader->position, left = jitscope_reader_left(reader);
    uint32_t size = jitscope_reader_u32(reader), kind_count = jitscope_reader_u32(reader);
    if (reader->failed || size > left)
        return jitscope_profrecord_fail(error, offset, "truncated: value data runs past the %zu bytes left",
                                        left);
    if (size < JITSCOPE_PROFRAW_VALUE_HEAD_SIZE || jitscope_profraw_padding(size))
        return jitscope_profrecord_fail(error, offset, "value data cannot be %" PRIu32 " bytes long", size);
    struct jitscope_reader block = jitscope_reader_slice(reader, size - JITSCOPE_PROFRAW_VALUE_HEAD_SIZE);
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        memset(&values_out->kinds[kind], 0, sizeof values_out->kinds[kind]);

    bool valid = true;
    for (uint32_t i = 0; valid && i < kind_count; i++)
        valid = read_kind(&block, values_out);
    if (!valid || jitscope_reader_left(&block))
        return jitscope_profrecord_fail(
            error, offset, "expected %" PRIu32 " distinct, known value kinds in %" PRIu32 " bytes",
            kind_count, size);
    return 0;
}

void jitscope_profvalues_decode(const struct jitscope_profvalues *values, struct jitscope_profrecord *draft) {
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++) {
        for (size_t i = 0; i < values->kinds[kind].site_count; i++)
            jitscope_profrecord_add_site(draft, kind, values->kinds[kind].value_counts[i]);
        struct jitscope_reader words = jitscope_profvalues_words(&values->kinds[kind], false);
        jitscope_buffer_bytes(&draft->values[kind], words.data, words.size);
    }
}

size_t jitscope_profvalues_size(const struct jitscope_profile_record *record, unsigned kind_count) {
    size_t size = JITSCOPE_PROFRAW_VALUE_HEAD_SIZE;
    for (const struct jitscope_profile_sites *kind = record->kinds; kind < record->kinds + kind_count;
         kind++) {
        size_t value_count = 0;
        for (size_t i = 0; i < kind->site_count; i++)
            value_count += kind->sites[i].value_count;
        if (kind->site_count)
            size += jitscope_profraw_value_kind_size(kind->site_count, value_count);
    }
    return size;
}

void jitscope_profvalues_write(struct jitscope_buffer *buffer, const struct jitscope_profile_record *record,
                               unsigned kind_count) {
    uint32_t kinds_with_sites = 0;
    for (unsigned kind = 0; kind < kind_count; kind++)
        kinds_with_sites += record->kinds[kind].site_count > 0;
    jitscope_buffer_u32(buffer, jitscope_profvalues_size(record, kind_count));
    jitscope_buffer_u32(buffer, kinds_with_sites);
    for (unsigned kind = 0; kind < kind_count; kind++) {
        const struct jitscope_profile_site *sites = record->kinds[kind].sites;
        size_t site_count = record->kinds[kind].site_count;
        if (!site_count)
            continue;
        jitscope_buffer_u32(buffer, kind);
        jitscope_buffer_u32(buffer, site_count);
        for (size_t i = 0; i < site_count; i++)
            jitscope_buffer_u8(buffer, sites[i].value_count);
        jitscope_buffer_zeros(buffer, jitscope_profraw_padding(site_count));
        for (size_t i = 0; i < site_count; i++)
            jitscope_buffer_bytes(buffer, sites[i].values,
                                  sites[i].value_count * JITSCOPE_PROFRAW_VALUE_SIZE);
    }
}

void jitscope_profvalues_write_blank(struct jitscope_buffer *buffer,
                                     const size_t site_counts[JITSCOPE_PROFILE_VALUE_KINDS]) {
    uint32_t size = JITSCOPE_PROFRAW_VALUE_HEAD_SIZE, kinds_with_sites = 0;
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++) {
        size += site_counts[kind] ? jitscope_profraw_value_kind_size(site_counts[kind], 0) : 0;
        kinds_with_sites += site_counts[kind] > 0;
    }
    jitscope_buffer_u32(buffer, size);
    jitscope_buffer_u32(buffer, kinds_with_sites);
    for (unsigned kind = 0; kinds_with_sites && kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++) {
        if (!site_counts[kind])
            continue;
        jitscope_buffer_u32(buffer, kind);
        jitscope_buffer_u32(buffer, site_counts[kind]);
        jitscope_buffer_zeros(buffer, site_counts[kind] + jitscope_profraw_padding(site_counts[kind]));
    }
}

bool jitscope_profids_next(struct jitscope_reader *ids, struct jitscope_reader *id_out) {
    if (!jitscope_reader_left(ids))
        return false;
    *id_out = jitscope_reader_slice(ids, jitscope_reader_u64(ids));
    jitscope_reader_align(ids, JITSCOPE_PROFRAW_ALIGNMENT);
    ids->failed |= id_out->size == 0;
    return !ids->failed;
}

int jitscope_profids_check(struct jitscope_reader ids, size_t offset, struct jitscope_error *error) {
    for (struct jitscope_reader id; jitscope_profids_next(&ids, &id);)
        continue;
    if (ids.failed)
        return jitscope_profrecord_fail(error, offset + ids.position, "expected a binary id and its length");
    return 0;
}

void jitscope_profids_write(struct jitscope_buffer *buffer, const void *id, size_t size) {
    jitscope_buffer_u64(buffer, size);
    jitscope_buffer_bytes(buffer, id, size);
    jitscope_buffer_zeros(buffer, jitscope_profraw_padding(size));
}

void jitscope_profnames_write(struct jitscope_buffer *blob, const char *text, size_t size) {
    jitscope_buffer_uleb(blob, size);
    jitscope_buffer_uleb(blob, 0);
    jitscope_buffer_bytes(blob, text, size);
}
