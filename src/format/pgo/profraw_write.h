/* Writes raw profiles of versions 8 to 11, for this machine's byte order and 64-bit pointers.
 *
 * It allocates nothing and needs no libc, so that kernels and firmware can use it.
 */
#ifndef JITSCOPE_FORMAT_PGO_PROFRAW_WRITE_H
#define JITSCOPE_FORMAT_PGO_PROFRAW_WRITE_H

#include <jitscope/runtime.h>

#include "format/pgo/profraw_layout.h"

/* Where output goes. After the first failure, which stays in `result`, writes do nothing. */
struct jitscope_byte_stream {
    jitscope_rt_write_fn *write;
    void *context;
    int result;
};

void jitscope_byte_stream_write(struct jitscope_byte_stream *stream, const void *bytes, size_t size);

/* How often a site saw a value. Writers take these sorted by site, at most 255 to a site. */
struct jitscope_site_value {
    uint64_t site;
    uint64_t value;
    uint64_t count;
};

/* The value that stands for all those a site did not keep. */
#define JITSCOPE_OTHER_VALUES JITSCOPE_PROFRAW_OTHER_SIZES

/* A site's number is its record's position, its kind, and its position within the kind. */
enum { JITSCOPE_SITE_INDEX_BITS = 16, JITSCOPE_SITE_KIND_BITS = 2 };
enum { JITSCOPE_SITE_NUMBER_BITS = JITSCOPE_SITE_INDEX_BITS + JITSCOPE_SITE_KIND_BITS };

static inline uint64_t jitscope_site_number(uint64_t record, unsigned kind, unsigned index) {
    return record << JITSCOPE_SITE_NUMBER_BITS | kind << JITSCOPE_SITE_INDEX_BITS | index;
}

static inline size_t jitscope_site_record(uint64_t site) {
    return site >> JITSCOPE_SITE_NUMBER_BITS;
}

static inline unsigned jitscope_site_kind(uint64_t site) {
    return (site >> JITSCOPE_SITE_INDEX_BITS) % (1 << JITSCOPE_SITE_KIND_BITS);
}

static inline unsigned jitscope_site_index(uint64_t site) {
    return site % (1 << JITSCOPE_SITE_INDEX_BITS);
}

/* A file has 0 for an unknown address. */
static inline uint64_t jitscope_raw_value_encode(uint64_t site, uint64_t value) {
    return value == JITSCOPE_OTHER_VALUES && jitscope_site_kind(site) != JITSCOPE_PROFRAW_MEMOP_SIZES ? 0
                                                                                                      : value;
}

static inline uint64_t jitscope_raw_value_decode(uint64_t site, uint64_t value) {
    return value || jitscope_site_kind(site) == JITSCOPE_PROFRAW_MEMOP_SIZES ? value : JITSCOPE_OTHER_VALUES;
}

struct jitscope_raw_section {
    const uint8_t *data;
    size_t size;
};

/* Where a profile has room for a second set of counters and bitmap, which its header declares as padding. A
 * writer that fills the spare set, and then moves the padding, changes every count in one step. */
enum jitscope_raw_spare { JITSCOPE_RAW_NO_SPARE, JITSCOPE_RAW_SPARE_BEFORE, JITSCOPE_RAW_SPARE_AFTER };

/* A profile whose sections a compiler laid out: those of a loaded module, or their copy in a file. */
struct jitscope_raw_image {
    uint64_t version_word;
    uint64_t counters_delta, bitmap_delta, names_delta;
    struct jitscope_raw_section binary_ids, records, counters, bitmap, names, vtables, vtable_names;
    struct jitscope_raw_section values; /* only in a copy */
    struct jitscope_profraw_record_layout layout;
    enum jitscope_raw_spare spare;
};

static inline void jitscope_raw_image_set_version(struct jitscope_raw_image *image, uint64_t version_word) {
    image->version_word = version_word;
    image->layout =
        jitscope_profraw_record_layout(version_word & JITSCOPE_PROFRAW_VERSION_MASK, sizeof(uint64_t));
}

static inline size_t jitscope_raw_image_record_count(const struct jitscope_raw_image *image) {
    return image->records.size / image->layout.size;
}

/* A field of a record, which need not be aligned. */
#define JITSCOPE_RAW_IMAGE_FIELD(type, image, record, offset)                                                \
    (((const struct __attribute__((packed, may_alias)) {                                                     \
         type value;                                                                                         \
     } *)(const void *)((image)->records.data + (record) * (image)->layout.size + (offset)))                 \
         ->value)

static inline unsigned jitscope_raw_image_site_count(const struct jitscope_raw_image *image, size_t record,
                                                     unsigned kind) {
    if (kind >= image->layout.value_kinds)
        return 0;
    return JITSCOPE_RAW_IMAGE_FIELD(uint16_t, image, record,
                                    image->layout.site_counts + kind * sizeof(uint16_t));
}

static inline unsigned jitscope_raw_image_all_sites(const struct jitscope_raw_image *image, size_t record) {
    return jitscope_raw_image_site_count(image, record, JITSCOPE_PROFRAW_CALL_TARGETS) +
           jitscope_raw_image_site_count(image, record, JITSCOPE_PROFRAW_MEMOP_SIZES) +
           jitscope_raw_image_site_count(image, record, JITSCOPE_PROFRAW_VTABLES);
}

/* For a pass over all records. The processor's own prefetching stops at the end of every page. */
static inline void jitscope_raw_image_read_ahead(const struct jitscope_raw_image *image, size_t record) {
    enum { DISTANCE = 2048 };
    __builtin_prefetch(
        (const void *)((uintptr_t)image->records.data + record * image->layout.size + DISTANCE));
}

/* The first record from `record` on that has sites, or `end`. */
static inline size_t jitscope_raw_image_next_with_sites(const struct jitscope_raw_image *image, size_t record,
                                                        size_t end) {
    size_t first_two = image->layout.site_counts,
           last = first_two + (image->layout.value_kinds - 1) * sizeof(uint16_t);
    for (; record < end; record++) {
        jitscope_raw_image_read_ahead(image, record);
        if (JITSCOPE_RAW_IMAGE_FIELD(uint32_t, image, record, first_two) |
            JITSCOPE_RAW_IMAGE_FIELD(uint16_t, image, record, last))
            break;
    }
    return record;
}

/* The size of one counter in a profile with this version word. */
static inline size_t jitscope_profraw_counter_size(uint64_t version_word) {
    return version_word & JITSCOPE_PROFRAW_BYTE_COVERAGE ? 1 : sizeof(uint64_t);
}

/* How many of a function's counters its timestamp takes. */
static inline size_t jitscope_profraw_timestamp_counters(uint64_t version_word) {
    return version_word & JITSCOPE_PROFRAW_TEMPORAL
               ? sizeof(uint64_t) / jitscope_profraw_counter_size(version_word)
               : 0;
}

/* One-byte counters hold this until their code runs. */
enum { JITSCOPE_PROFRAW_NOT_RUN = 0xff };

/* Where jitscope_raw_image_write() puts the counters and the bitmap. */
size_t jitscope_raw_image_counters_offset(const struct jitscope_raw_image *image);
size_t jitscope_raw_image_bitmap_offset(const struct jitscope_raw_image *image);

/* The size of the image's profile, if its sites have no values. */
uint64_t jitscope_raw_image_size(const struct jitscope_raw_image *image);

/* Only the sizes of the image's sections are used. A field that its version lacks is 0. */
void jitscope_raw_image_fill_header(const struct jitscope_raw_image *image,
                                    uint64_t fields[JITSCOPE_PROFRAW_FIELDS]);
void jitscope_raw_image_write_header(const struct jitscope_raw_image *image,
                                     struct jitscope_byte_stream *stream);

/* All but the value data. */
void jitscope_raw_image_write_sections(const struct jitscope_raw_image *image,
                                       struct jitscope_byte_stream *stream);

/* The value data of one function, given the values of that function alone. */
void jitscope_raw_image_write_values(const struct jitscope_raw_image *image, size_t record,
                                     const struct jitscope_site_value *site_values, size_t value_count,
                                     struct jitscope_byte_stream *stream);

int jitscope_raw_image_write(const struct jitscope_raw_image *image,
                             const struct jitscope_site_value *site_values, size_t value_count,
                             struct jitscope_byte_stream *stream);

/* The version word's flags for any of `enum jitscope_rt_flags`, or -EINVAL. */
int jitscope_records_flags(uint64_t rt_flags, uint64_t *flags_out);
bool jitscope_records_flags_are_known(uint64_t flags);

/* The version word that a release of LLVM needs for these records and flags, or -ENOTSUP. */
int jitscope_records_version(const struct jitscope_rt_record *records, size_t count, uint64_t flags,
                             unsigned llvm_release, uint64_t *version_word_out);

/* Writes functions that lie anywhere in memory. A call target's value is the hash of its name. */
int jitscope_records_write(const struct jitscope_rt_record *records, size_t count, uint64_t version_word,
                           const struct jitscope_site_value *site_values, size_t value_count,
                           struct jitscope_byte_stream *stream);

/* Whether names and sizes are within the limits that runtime.h states. */
bool jitscope_name_is_valid(const char *name, size_t size);
bool jitscope_record_is_valid(const struct jitscope_rt_record *record, uint64_t flags);

/* In one profile. An empty site takes a byte of a raw profile and none of jitscope's own formats, so without
 * a limit a small file could ask for gigabytes. */
enum { JITSCOPE_RECORDS_MAX_SITES = 1 << 26 };

/* The release of LLVM that jitscope's own formats are converted for. It can express every flag. */
enum { JITSCOPE_RECORDS_DEFAULT_RELEASE = 22 };

#endif
