/* The function records and names that a correlated build leaves in its binary instead of in its profiles. */
#ifndef JITSCOPE_PGO_PROFILE_CORRELATION_LOAD_H
#define JITSCOPE_PGO_PROFILE_CORRELATION_LOAD_H

#include "base/array.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/strings.h"
#include "format/pgo/profraw_layout.h"

enum jitscope_correlation_source { JITSCOPE_CORRELATE_DEBUG_INFO, JITSCOPE_CORRELATE_SECTIONS };

/* Records made from debug information have this raw version, and this machine's pointers and byte order. */
enum { JITSCOPE_CORRELATION_RECORD_VERSION = 8 };

struct jitscope_correlation;

/* Gives the program with a build id, which lasts as long as the profile, or returns a negative errno. Several
 * threads may call at once. */
struct jitscope_correlation_search {
    int (*find)(void *context, const void *id, size_t size, struct jitscope_error *error,
                struct jitscope_correlation **program_out);
    void *context;
};

/* What debug information says of one function's counters. */
struct jitscope_described_counters {
    const char *name, *linkage_name, *file; /* the last two may be NULL */
    uint64_t hash, offset, count;
    int line; /* 0 if it is unknown */
};

/* A program; or, last in a profile's list and with nothing else set, a search for those that were not named.
 */
struct jitscope_correlation {
    struct jitscope_correlation_search search;
    const char *path; /* borrowed */
    enum jitscope_correlation_source source;
    struct jitscope_buffer build_id;       /* empty if it has none */
    struct jitscope_buffer records, names; /* as in a raw profile, with absolute pointers */
    uint64_t counters_address, counters_size, bitmap_address;
    size_t missing_split_units;
    bool is_described;
    JITSCOPE_ARRAY(struct jitscope_described_counters) described;
    struct jitscope_strings described_texts;
    /* The records whose counters were linked in, each once. Only a profile's raw version tells how to read
     * them, so the first profile of each version fills this in, under its lock. */
    struct jitscope_buffer linked_records[JITSCOPE_PROFRAW_NEWEST_VERSION + 1];
};

/* Returns 0, the errno of a file that cannot be read, -ENODATA if it was not built that way, or -ENOMEM. */
int jitscope_correlation_load(const char *path, enum jitscope_correlation_source source,
                              struct jitscope_error *error, struct jitscope_correlation *correlation_out);

/* The same from debug information, and also fills in `described`. */
int jitscope_correlation_describe(const char *path, struct jitscope_error *error,
                                  struct jitscope_correlation *correlation_out);
void jitscope_correlation_free(struct jitscope_correlation *correlation);

#endif
