/* LLVM's indexed profiles: a hash table of names, and a few sections around it. Readers return 0, -EBADMSG
 * or, for a version they do not know, -ENOTSUP. */
#ifndef JITSCOPE_FORMAT_PGO_PROFDATA_H
#define JITSCOPE_FORMAT_PGO_PROFDATA_H

#include <stdio.h>

#include "format/pgo/profraw.h"
#include "format/pgo/profrecord.h"

#define JITSCOPE_PROFDATA_MAGIC UINT64_C(0x8169666f72706cff)

/* Comes before the buckets that hold hash variants. No bucket starts so, as none is empty. */
#define JITSCOPE_PROFDATA_VARIANTS_MARK UINT64_C(0x69726176736a0000)

/* Version 13 keeps this many bits of the hashes that clang makes with MD5. */
enum { JITSCOPE_PROFDATA_NARROW_HASH_BITS = 60 };

/* The version that brought each change. */
enum {
    JITSCOPE_PROFDATA_FIRST_VERSION = 1,
    JITSCOPE_PROFDATA_SEVERAL_RECORDS_VERSION = 2, /* for one name, so each states its number of counters */
    JITSCOPE_PROFDATA_VALUES_VERSION = 3,
    JITSCOPE_PROFDATA_SUMMARY_VERSION = 4,          /* the oldest that is written */
    JITSCOPE_PROFDATA_SECOND_HASH_VERSION = 5,      /* clang hashes more kinds of statement */
    JITSCOPE_PROFDATA_LOGICAL_COUNTERS_VERSION = 7, /* clang counts the right side of && and || */
    JITSCOPE_PROFDATA_MEMPROF_VERSION = 8,
    JITSCOPE_PROFDATA_BINARY_IDS_VERSION = 9,
    JITSCOPE_PROFDATA_TRACES_VERSION = 10,
    JITSCOPE_PROFDATA_BITMAP_VERSION = 11,
    JITSCOPE_PROFDATA_VTABLES_VERSION = 12,     /* which also renumbered MC/DC test vectors */
    JITSCOPE_PROFDATA_NARROW_HASH_VERSION = 13, /* clang clears the top four bits of its hashes */
    JITSCOPE_PROFDATA_PACKED_BITMAP_VERSION = 14,
    JITSCOPE_PROFDATA_NEWEST_VERSION = 14,
};

/* The offsets that end the header. A version has the first jitscope_profdata_section_count() of them. */
enum jitscope_profdata_section {
    JITSCOPE_PROFDATA_BUCKETS,
    JITSCOPE_PROFDATA_MEMPROF,
    JITSCOPE_PROFDATA_BINARY_IDS,
    JITSCOPE_PROFDATA_TRACES,
    JITSCOPE_PROFDATA_VTABLE_NAMES,
    JITSCOPE_PROFDATA_SECTIONS,
};

static inline unsigned jitscope_profdata_section_count(unsigned version) {
    return 1 + (version >= JITSCOPE_PROFDATA_MEMPROF_VERSION) +
           (version >= JITSCOPE_PROFDATA_BINARY_IDS_VERSION) + (version >= JITSCOPE_PROFDATA_TRACES_VERSION) +
           (version >= JITSCOPE_PROFDATA_VTABLES_VERSION);
}

/* The bytes that one byte of an MC/DC bitmap takes. */
static inline size_t jitscope_profdata_bitmap_stride(unsigned version) {
    return version >= JITSCOPE_PROFDATA_PACKED_BITMAP_VERSION ? 1 : sizeof(uint64_t);
}

struct jitscope_profdata {
    unsigned version, flags;
    struct jitscope_reader items; /* over the file up to the last bucket's end, at the first bucket */
    struct jitscope_reader bucket_offsets;
    uint64_t bucket_count, name_count;
    struct jitscope_reader binary_ids, vtable_names;
    size_t vtable_names_offset;
    struct jitscope_reader traces; /* over the file, at the first trace */
    uint64_t trace_count, traces_seen;
};

/* A name and its records. */
struct jitscope_profdata_item {
    uint64_t name_hash; /* as the file states it */
    const char *name;
    size_t name_size;
    struct jitscope_reader records; /* over the file up to their end, at the first one */
};

struct jitscope_profdata_record {
    uint64_t hash;
    const uint8_t *counters, *bitmap;
    size_t counter_count, bitmap_size;
    bool has_uniformity; /* a GPU's, which is not decoded */
    struct jitscope_profvalues values;
};

/* jitscope_profrecord_is_pseudo() for a record's counters as they lie in the file. */
static inline bool jitscope_profdata_is_pseudo(const uint8_t *counters) {
    return jitscope_profraw_load(counters, sizeof(uint64_t), false) > JITSCOPE_PROFILE_MAX_COUNT;
}

/* Walks the items of one bucket, or of all. */
struct jitscope_profdata_cursor {
    struct jitscope_reader reader;
    uint64_t left, left_in_bucket;
};

/* Checks the header and the small sections, but no bucket. */
int jitscope_profdata_open(const void *bytes, size_t size, struct jitscope_error *error,
                           struct jitscope_profdata *file_out);

struct jitscope_profdata_cursor jitscope_profdata_all(const struct jitscope_profdata *file);
int jitscope_profdata_bucket(const struct jitscope_profdata *file, uint64_t name_hash,
                             struct jitscope_error *error, struct jitscope_profdata_cursor *cursor_out);

/* To be called while the cursor's `left` is not 0. */
int jitscope_profdata_read_item(struct jitscope_profdata_cursor *cursor, struct jitscope_error *error,
                                struct jitscope_profdata_item *item_out);

/* Checks what a cursor over all items has left unread, and tells whether that is hash variants. */
int jitscope_profdata_read_end(const struct jitscope_profdata *file, struct jitscope_profdata_cursor cursor,
                               struct jitscope_error *error, bool *has_variants_out);

/* To be called while the item's `records` have bytes left. */
int jitscope_profdata_read_record(struct jitscope_profdata_item *item, unsigned version,
                                  struct jitscope_error *error, struct jitscope_profdata_record *record_out);

/* Returns 0 or -ENOMEM. */
int jitscope_profdata_decode(const struct jitscope_profdata_item *item,
                             const struct jitscope_profdata_record *record, unsigned version,
                             struct jitscope_profrecord *draft);

/* Takes the next trace from a copy of the file's `traces`. */
struct jitscope_proftrace jitscope_profdata_read_trace(struct jitscope_reader *traces);

/* A name to be written, with its records. */
struct jitscope_profdata_entry {
    uint64_t name_hash;
    const char *name;
    size_t name_size;
    const struct jitscope_profile_record *const *records;
    size_t record_count;
};

struct jitscope_profdata_contents {
    unsigned flags;
    const struct jitscope_profdata_entry *entries; /* in any order; the text format keeps it */
    size_t entry_count;
    const struct jitscope_proftrace *traces;
    size_t trace_count;
    uint64_t traces_seen;
    struct jitscope_buffer binary_ids, vtable_names; /* encoded */
    /* May be NULL. A record that it chooses is found by a lookup whatever the top four bits of the hash are,
     * but is listed only once. */
    bool (*needs_variants)(const struct jitscope_profile_record *record);
};

/* Writes the bytes that LLVM would, front to back, leaving out what the version cannot hold. Returns 0,
 * -ENOMEM, or -EFBIG for more than the format can count; the stream keeps any error of its own. */
int jitscope_profdata_write(const struct jitscope_profdata_contents *contents, unsigned version,
                            FILE *stream);

#endif
