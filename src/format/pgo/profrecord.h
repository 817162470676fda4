/* The formats of instrumentation profiles, on bytes: no module here opens a file or keeps global state.
 *
 *   LLVM's      profraw.h (what a program writes), profdata.h (what a compiler reads), proftext.h
 *   jitscope's  cells.h and live_profile.h (counts kept in a file as a program runs), lightweight.h
 *
 * jitscope's formats are read by converting them to raw profiles, so merging knows only LLVM's three. Raw
 * profiles have two readers over one table of layouts, profraw_layout.h. profraw.h takes any version and byte
 * order, for merging. profraw_image.h takes only this machine's, for a runtime that adds a run to a file.
 * Their writer, profraw_write.h, needs no libc.
 *
 * libjitscope-rt is built with its own copy of the files that it uses, which its CMakeLists.txt lists.
 *
 * This header has what LLVM's three share: a record being decoded, a temporal trace, and the value data of
 * raw and indexed files.
 */
#ifndef JITSCOPE_FORMAT_PGO_PROFRECORD_H
#define JITSCOPE_FORMAT_PGO_PROFRECORD_H

#include <inttypes.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/reader.h"
#include "format/pgo/profraw_layout.h"
#include "jitscope/profile.h"

/* The public flags are those of the version word, moved down. */
enum {
    JITSCOPE_PROFILE_FLAG_SHIFT = 55,
    JITSCOPE_PROFILE_ALL_FLAGS = JITSCOPE_PROFILE_LOOP_ENTRIES | JITSCOPE_PROFILE_IR |
                                 JITSCOPE_PROFILE_CONTEXT_SENSITIVE | JITSCOPE_PROFILE_ENTRY_FIRST |
                                 JITSCOPE_PROFILE_BYTE_COVERAGE | JITSCOPE_PROFILE_ENTRY_ONLY |
                                 JITSCOPE_PROFILE_TEMPORAL,
};

/* A first counter above the largest count is no count: it marks the function as warm or hot. */
#define JITSCOPE_PROFILE_MAX_COUNT (UINT64_MAX - 2)
#define JITSCOPE_PROFILE_HOT UINT64_MAX
#define JITSCOPE_PROFILE_CONTEXT_SENSITIVE_HASH (UINT64_C(1) << 60)

static inline bool jitscope_profrecord_is_pseudo(const struct jitscope_profile_record *record) {
    return record->counters[0] > JITSCOPE_PROFILE_MAX_COUNT;
}

/* Sums and products of counts stop at UINT64_MAX. */
static inline uint64_t jitscope_saturating_add(uint64_t a, uint64_t b) {
    uint64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}

static inline uint64_t jitscope_saturating_multiply(uint64_t a, uint64_t b) {
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

/* Returns -EBADMSG, with a message that gives the offset. */
__attribute__((format(printf, 3, 4))) int jitscope_profrecord_fail(struct jitscope_error *error,
                                                                   size_t offset, const char *format, ...);

/* Gives the public flags of a version word, or refuses one that is not of an instrumentation profile. */
int jitscope_profrecord_flags(uint64_t version_word, struct jitscope_error *error, unsigned *flags_out);

/* The order in which functions first ran. */
struct jitscope_proftrace {
    uint64_t weight;
    size_t length;
    const void *name_hashes; /* u64 each, perhaps unaligned */
};

/* A record that a parser fills in piece by piece, and reuses for the next. Zero it to start. */
struct jitscope_profrecord {
    struct jitscope_profile_record record; /* its name need not end in a NUL */
    size_t name_size;
    struct jitscope_buffer counters, bitmap;
    struct jitscope_buffer sites[JITSCOPE_PROFILE_VALUE_KINDS], values[JITSCOPE_PROFILE_VALUE_KINDS];
};

void jitscope_profrecord_free(struct jitscope_profrecord *draft);
void jitscope_profrecord_clear(struct jitscope_profrecord *draft);

/* Starts a site, whose values are the next `value_count` in `values[kind]`. */
void jitscope_profrecord_add_site(struct jitscope_profrecord *draft, unsigned kind, size_t value_count);

/* Points `record` at the pieces. Returns 0 or -ENOMEM. */
int jitscope_profrecord_finish(struct jitscope_profrecord *draft);

struct jitscope_profvalues_kind {
    size_t site_count, value_count;
    const uint8_t *value_counts; /* one for each site */
    const uint8_t *values;
};

/* One function's value data, checked and left where it is. */
struct jitscope_profvalues {
    struct jitscope_profvalues_kind kinds[JITSCOPE_PROFILE_VALUE_KINDS];
};

/* A reader of a kind's values and counts, in turn. */
static inline struct jitscope_reader jitscope_profvalues_words(const struct jitscope_profvalues_kind *kind,
                                                               bool swapped) {
    struct jitscope_reader words =
        jitscope_reader_over(kind->values, kind->value_count * JITSCOPE_PROFRAW_VALUE_SIZE);
    words.swapped = swapped;
    return words;
}

/* Returns 0 or -EBADMSG. */
int jitscope_profvalues_read(struct jitscope_reader *reader, struct jitscope_error *error,
                             struct jitscope_profvalues *values_out);

/* For data in this machine's byte order. */
void jitscope_profvalues_decode(const struct jitscope_profvalues *values, struct jitscope_profrecord *draft);

/* These take the record's first `kind_count` kinds. No site may have more than 255 values. */
size_t jitscope_profvalues_size(const struct jitscope_profile_record *record, unsigned kind_count);
void jitscope_profvalues_write(struct jitscope_buffer *buffer, const struct jitscope_profile_record *record,
                               unsigned kind_count);

/* Writes the value data of sites that saw nothing. */
void jitscope_profvalues_write_blank(struct jitscope_buffer *buffer,
                                     const size_t site_counts[JITSCOPE_PROFILE_VALUE_KINDS]);

/* Takes the next of a list of binary ids. Returns false at the end, or if the reader fails. */
bool jitscope_profids_next(struct jitscope_reader *ids, struct jitscope_reader *id_out);
int jitscope_profids_check(struct jitscope_reader ids, size_t offset, struct jitscope_error *error);
void jitscope_profids_write(struct jitscope_buffer *buffer, const void *id, size_t size);

/* Appends one name to a blob of names, uncompressed. */
void jitscope_profnames_write(struct jitscope_buffer *blob, const char *text, size_t size);

#endif
