/* The layout of LLVM's raw profiles in every version, for the reader and for the runtime's writer.
 * docs/formats/profiles.md describes it. This header needs no libc. */
#ifndef JITSCOPE_FORMAT_PGO_PROFRAW_LAYOUT_H
#define JITSCOPE_FORMAT_PGO_PROFRAW_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define JITSCOPE_PROFRAW_MAGIC_64 UINT64_C(0xff6c70726f667281)
#define JITSCOPE_PROFRAW_MAGIC_32 UINT64_C(0xff6c70726f665281)

/* The version word is a number in its low half and these flags in its high half. Indexed files share it. */
#define JITSCOPE_PROFRAW_VERSION_MASK UINT64_C(0xffffffff)
#define JITSCOPE_PROFRAW_LOOP_ENTRIES (UINT64_C(1) << 55)
#define JITSCOPE_PROFRAW_IR (UINT64_C(1) << 56)
#define JITSCOPE_PROFRAW_ENTRY_FIRST (UINT64_C(1) << 58)
#define JITSCOPE_PROFRAW_DEBUG_CORRELATED (UINT64_C(1) << 59)
#define JITSCOPE_PROFRAW_BYTE_COVERAGE (UINT64_C(1) << 60)
#define JITSCOPE_PROFRAW_ENTRY_ONLY (UINT64_C(1) << 61)
#define JITSCOPE_PROFRAW_MEMPROF (UINT64_C(1) << 62)
#define JITSCOPE_PROFRAW_TEMPORAL (UINT64_C(1) << 63)

/* A site that had to drop values keeps its total in one more entry. Its value is 0 ("unknown") for call
 * targets and vtables. 0 is a real size, so sizes use this, which no optimiser specialises for. */
#define JITSCOPE_PROFRAW_OTHER_SIZES UINT64_MAX

enum {
    JITSCOPE_PROFRAW_OLDEST_VERSION = 4,
    JITSCOPE_PROFRAW_RELATIVE_VERSION = 8, /* from here on, a record's pointers are relative to the record */
    JITSCOPE_PROFRAW_NEWEST_VERSION = 11,
    JITSCOPE_PROFRAW_ALIGNMENT = 8,
    JITSCOPE_PROFRAW_NAME_SEPARATOR = 1,
    JITSCOPE_PROFRAW_MAX_SITE_VALUES = 255,
};

enum jitscope_profraw_value_kind {
    JITSCOPE_PROFRAW_CALL_TARGETS,
    JITSCOPE_PROFRAW_MEMOP_SIZES,
    JITSCOPE_PROFRAW_VTABLES,
    JITSCOPE_PROFRAW_VALUE_KINDS,
};

/* The header's fields, each a u64, in file order. A version has those that jitscope_profraw_has_field names.
 */
enum jitscope_profraw_field {
    JITSCOPE_PROFRAW_MAGIC,
    JITSCOPE_PROFRAW_VERSION,
    JITSCOPE_PROFRAW_BINARY_IDS_SIZE,
    JITSCOPE_PROFRAW_RECORD_COUNT,
    JITSCOPE_PROFRAW_PADDING_BEFORE_COUNTERS,
    JITSCOPE_PROFRAW_COUNTER_COUNT,
    JITSCOPE_PROFRAW_PADDING_AFTER_COUNTERS,
    JITSCOPE_PROFRAW_BITMAP_SIZE,
    JITSCOPE_PROFRAW_PADDING_AFTER_BITMAP,
    JITSCOPE_PROFRAW_UNIFORM_COUNT,
    JITSCOPE_PROFRAW_PADDING_AFTER_UNIFORM,
    JITSCOPE_PROFRAW_UNIFORM_DELTA,
    JITSCOPE_PROFRAW_NAMES_SIZE,
    JITSCOPE_PROFRAW_COUNTERS_DELTA,
    JITSCOPE_PROFRAW_BITMAP_DELTA,
    JITSCOPE_PROFRAW_NAMES_DELTA,
    JITSCOPE_PROFRAW_VTABLE_COUNT,
    JITSCOPE_PROFRAW_VTABLE_NAMES_SIZE,
    JITSCOPE_PROFRAW_LAST_VALUE_KIND,
    JITSCOPE_PROFRAW_FIELDS,
};

static inline bool jitscope_profraw_has_field(unsigned version, enum jitscope_profraw_field field) {
    static const uint8_t since[JITSCOPE_PROFRAW_FIELDS] = {
        [JITSCOPE_PROFRAW_PADDING_BEFORE_COUNTERS] = 5, [JITSCOPE_PROFRAW_PADDING_AFTER_COUNTERS] = 5,
        [JITSCOPE_PROFRAW_BINARY_IDS_SIZE] = 6,         [JITSCOPE_PROFRAW_BITMAP_SIZE] = 9,
        [JITSCOPE_PROFRAW_PADDING_AFTER_BITMAP] = 9,    [JITSCOPE_PROFRAW_BITMAP_DELTA] = 9,
        [JITSCOPE_PROFRAW_VTABLE_COUNT] = 10,           [JITSCOPE_PROFRAW_VTABLE_NAMES_SIZE] = 10,
        [JITSCOPE_PROFRAW_UNIFORM_COUNT] = 11,          [JITSCOPE_PROFRAW_PADDING_AFTER_UNIFORM] = 11,
        [JITSCOPE_PROFRAW_UNIFORM_DELTA] = 11,
    };
    return version >= since[field];
}

/* A field's position among the header's words. That of JITSCOPE_PROFRAW_FIELDS is the number of words. */
static inline size_t jitscope_profraw_field_index(unsigned version, enum jitscope_profraw_field field) {
    /* Version 6 alone has the size of the binary ids last. */
    bool ids_last = version == 6;
    unsigned end = ids_last && field == JITSCOPE_PROFRAW_BINARY_IDS_SIZE ? JITSCOPE_PROFRAW_FIELDS : field;
    size_t index = 0;
    for (unsigned earlier = 0; earlier < end; earlier++)
        index += jitscope_profraw_has_field(version, (enum jitscope_profraw_field)earlier);
    return index - (ids_last && field >= JITSCOPE_PROFRAW_BINARY_IDS_SIZE && field < JITSCOPE_PROFRAW_FIELDS);
}

static inline size_t jitscope_profraw_header_size(unsigned version) {
    return jitscope_profraw_field_index(version, JITSCOPE_PROFRAW_FIELDS) * sizeof(uint64_t);
}

/* How many zeros follow `size` bytes to reach the next aligned offset. */
static inline uint64_t jitscope_profraw_padding(uint64_t size) {
    return -size & (JITSCOPE_PROFRAW_ALIGNMENT - 1);
}

/* Every function record starts with two u64. */
enum { JITSCOPE_PROFRAW_NAME_HASH_OFFSET = 0, JITSCOPE_PROFRAW_FUNCTION_HASH_OFFSET = 8 };

/* Byte offsets of a function record's other fields; 0 for one that the version lacks. */
struct jitscope_profraw_record_layout {
    uint8_t counters;      /* pointer */
    uint8_t uniform;       /* pointer; for GPUs */
    uint8_t bitmap;        /* pointer */
    uint8_t function;      /* pointer */
    uint8_t values;        /* pointer; the runtime's own, and meaningless in a file */
    uint8_t counter_count; /* u32 */
    uint8_t site_counts;   /* u16 for each value kind */
    uint8_t bitmap_size;   /* u32 */
    uint8_t value_kinds;   /* how many kinds `site_counts` has */
    uint8_t size;          /* of the whole record */
};

static inline struct jitscope_profraw_record_layout jitscope_profraw_record_layout(unsigned version,
                                                                                   unsigned pointer_size) {
    bool has_bitmap = jitscope_profraw_has_field(version, JITSCOPE_PROFRAW_BITMAP_SIZE);
    bool has_vtables = jitscope_profraw_has_field(version, JITSCOPE_PROFRAW_VTABLE_COUNT);
    bool has_uniform = jitscope_profraw_has_field(version, JITSCOPE_PROFRAW_UNIFORM_COUNT);
    struct jitscope_profraw_record_layout layout = {0};
    unsigned offset = layout.counters = JITSCOPE_PROFRAW_FUNCTION_HASH_OFFSET + sizeof(uint64_t);
    if (has_uniform)
        layout.uniform = offset += pointer_size;
    if (has_bitmap)
        layout.bitmap = offset += pointer_size;
    layout.function = offset += pointer_size;
    layout.values = offset += pointer_size;
    layout.counter_count = offset += pointer_size;
    layout.site_counts = offset += sizeof(uint32_t);
    layout.value_kinds = has_vtables ? JITSCOPE_PROFRAW_VALUE_KINDS : JITSCOPE_PROFRAW_VTABLES;
    /* A third count is followed by two bytes: padding, or from version 11 a GPU's wave size. */
    offset += has_vtables ? 4 * sizeof(uint16_t) : 2 * sizeof(uint16_t);
    if (has_bitmap) {
        layout.bitmap_size = offset;
        offset += sizeof(uint32_t);
    }
    layout.size = offset + jitscope_profraw_padding(offset);
    return layout;
}

/* A vtable record is a u64 name hash, a pointer to the vtable, and its size as a u32. */
static inline size_t jitscope_profraw_vtable_record_size(unsigned pointer_size) {
    size_t size = sizeof(uint64_t) + pointer_size + sizeof(uint32_t);
    return size + jitscope_profraw_padding(size);
}

/* A function's value data is a u32 total size and a u32 number of kinds. Each kind is then a u32 kind, a u32
 * number of sites, a u8 number of values for each site, padding, and the sites' {u64 value, u64 count}. */
enum { JITSCOPE_PROFRAW_VALUE_HEAD_SIZE = 8, JITSCOPE_PROFRAW_VALUE_SIZE = 16 };

/* The bytes that one kind takes. */
static inline uint64_t jitscope_profraw_value_kind_size(uint64_t site_count, uint64_t value_count) {
    return JITSCOPE_PROFRAW_VALUE_HEAD_SIZE + site_count + jitscope_profraw_padding(site_count) +
           value_count * JITSCOPE_PROFRAW_VALUE_SIZE;
}

/* The raw version that an LLVM release reads and writes; 0 for a release before 9. */
static inline unsigned jitscope_profraw_version_of_llvm(unsigned release) {
    static const struct {
        uint8_t release, version;
    } changes[] = {{23, 11}, {19, 10}, {18, 9}, {14, 8}, {13, 7}, {10, 5}, {9, 4}};
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++)
        if (release >= changes[i].release)
            return changes[i].version;
    return 0;
}

#endif
