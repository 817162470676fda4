/* Reading LLVM's raw profiles. A file is a run of modules, one for each executable or shared library. The
 * writer is in the runtime, which must do without libc. */
#ifndef JITSCOPE_FORMAT_PGO_PROFRAW_H
#define JITSCOPE_FORMAT_PGO_PROFRAW_H

#include "format/pgo/profrecord.h"

/* A module's function records, and how to decode them. */
struct jitscope_profraw_records {
    const uint8_t *data;
    size_t count;
    struct jitscope_profraw_record_layout layout;
    unsigned pointer_size;
    bool swapped;
    bool relative; /* pointers count from their own record */
    uint64_t counters_delta, bitmap_delta;
};

struct jitscope_profraw_record {
    uint64_t name_hash, hash;
    uint64_t address;                       /* of the function; 0 if it is not known */
    uint64_t counter_offset, bitmap_offset; /* in bytes, within their sections; not yet checked */
    /* These lie as they do in the usual sort of record, so that the two can be compared as words. */
    uint32_t counter_count;
    uint16_t site_counts[JITSCOPE_PROFILE_VALUE_KINDS], padding;
    uint32_t bitmap_size;
};

struct jitscope_profraw_vtable {
    uint64_t name_hash, address, size;
};

/* The sections lie inside the file, but their contents are not yet checked. */
struct jitscope_profraw_module {
    size_t offset, records_offset, names_offset, vtable_names_offset;
    unsigned version, flags;
    unsigned counter_size; /* 8, or 1 for coverage bytes */
    bool has_uniform_counters;
    uint64_t names_address;
    struct jitscope_profraw_records records;
    struct jitscope_reader binary_ids, counters, bitmap, names, vtables, vtable_names;
};

/* Whether the reader is at the magic number of a module. */
bool jitscope_profraw_is_next(struct jitscope_reader file);

/* Skips the zeros that may come between modules. */
void jitscope_profraw_skip_padding(struct jitscope_reader *file);

/* Reads a module up to its value data, whose length only the records can tell, and leaves `file` there in
 * the module's byte order. Returns 0, -EBADMSG or -ENOTSUP. */
int jitscope_profraw_read_module(struct jitscope_reader *file, struct jitscope_error *error,
                                 struct jitscope_profraw_module *module_out);

/* Takes the next record from a copy of the module's `vtables`. */
struct jitscope_profraw_vtable jitscope_profraw_read_vtable(struct jitscope_reader *vtables,
                                                            unsigned pointer_size);

/* The processor's own prefetching stops at the end of every page of a mapped file. */
enum { JITSCOPE_PROFRAW_READ_AHEAD = 2048 };

static inline void jitscope_profraw_read_ahead(const void *position) {
    __builtin_prefetch((const void *)((uintptr_t)position + JITSCOPE_PROFRAW_READ_AHEAD));
}

/* The same for bytes that are read only once, and should not push others out of the cache. */
static inline void jitscope_profraw_stream_ahead(const void *position) {
    __builtin_prefetch((const void *)((uintptr_t)position + JITSCOPE_PROFRAW_READ_AHEAD), 0, 0);
}

__attribute__((always_inline)) static inline uint64_t jitscope_profraw_load(const uint8_t *bytes,
                                                                            unsigned size, bool swapped) {
    struct jitscope_reader reader = {.data = bytes, .size = size, .swapped = swapped};
    if (size == sizeof(uint64_t))
        return jitscope_reader_u64(&reader);
    return size == sizeof(uint32_t) ? jitscope_reader_u32(&reader) : jitscope_reader_u16(&reader);
}

/* Always inlined, so that a loop that knows the pointer size and byte order pays for neither. */
__attribute__((always_inline)) static inline struct jitscope_profraw_record
jitscope_profraw_record(const struct jitscope_profraw_records *records, size_t index) {
    const struct jitscope_profraw_record_layout *layout = &records->layout;
    const uint8_t *bytes = records->data + index * layout->size;
    unsigned pointer_size = records->pointer_size;
    bool swapped = records->swapped;
    uint64_t pointer_mask = pointer_size == sizeof(uint64_t) ? UINT64_MAX : UINT32_MAX;
    uint64_t base = records->relative ? index * layout->size : 0;
    uint64_t counters = jitscope_profraw_load(bytes + layout->counters, pointer_size, swapped);
    const uint8_t *sites = bytes + layout->site_counts;
    struct jitscope_profraw_record record = {
        .name_hash =
            jitscope_profraw_load(bytes + JITSCOPE_PROFRAW_NAME_HASH_OFFSET, sizeof(uint64_t), swapped),
        .hash =
            jitscope_profraw_load(bytes + JITSCOPE_PROFRAW_FUNCTION_HASH_OFFSET, sizeof(uint64_t), swapped),
        .address = jitscope_profraw_load(bytes + layout->function, pointer_size, swapped),
        .counter_offset = (base + counters - records->counters_delta) & pointer_mask,
        .counter_count = jitscope_profraw_load(bytes + layout->counter_count, sizeof(uint32_t), swapped),
        .site_counts = {jitscope_profraw_load(sites, sizeof(uint16_t), swapped),
                        jitscope_profraw_load(sites + sizeof(uint16_t), sizeof(uint16_t), swapped)},
    };
    if (layout->value_kinds > JITSCOPE_PROFILE_VTABLES)
        record.site_counts[JITSCOPE_PROFILE_VTABLES] = jitscope_profraw_load(
            sites + JITSCOPE_PROFILE_VTABLES * sizeof(uint16_t), sizeof(uint16_t), swapped);
    if (layout->bitmap_size)
        record.bitmap_size = jitscope_profraw_load(bytes + layout->bitmap_size, sizeof(uint32_t), swapped);
    if (record.bitmap_size) {
        uint64_t bitmap = jitscope_profraw_load(bytes + layout->bitmap, pointer_size, swapped);
        record.bitmap_offset = (base + bitmap - records->bitmap_delta) & pointer_mask;
    }
    return record;
}

/* Whether the records are of the sort that LLVM 19 to 22 write on a 64-bit machine like this one. If so,
 * gives a copy in which the compiler can see that, for a loop that is worth having twice. */
__attribute__((always_inline)) static inline bool
jitscope_profraw_records_are_usual(const struct jitscope_profraw_records *records,
                                   struct jitscope_profraw_records *usual_out) {
    enum { USUAL_VERSION = 10 };
    *usual_out = (struct jitscope_profraw_records){
        .data = records->data,
        .count = records->count,
        .layout = jitscope_profraw_record_layout(USUAL_VERSION, sizeof(uint64_t)),
        .pointer_size = sizeof(uint64_t),
        .relative = true,
        .counters_delta = records->counters_delta,
        .bitmap_delta = records->bitmap_delta};
    struct jitscope_profraw_record_layout layout = usual_out->layout;
    return !records->swapped && records->relative && records->pointer_size == sizeof(uint64_t) &&
           memcmp(&records->layout, &layout, sizeof layout) == 0;
}

#endif
