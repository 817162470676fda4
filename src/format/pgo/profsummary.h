/* The summary at the head of an indexed profile, from which a compiler decides what is hot. */
#ifndef JITSCOPE_FORMAT_PGO_PROFSUMMARY_H
#define JITSCOPE_FORMAT_PGO_PROFSUMMARY_H

#include "base/table.h"
#include "format/pgo/profrecord.h"

enum {
    JITSCOPE_PROFSUMMARY_SCALE = 1000000,
    JITSCOPE_PROFSUMMARY_CUTOFFS = 16,
    JITSCOPE_PROFSUMMARY_SMALL = 1024
};

/* The shares of all counts, per million, at which LLVM draws its two lines. */
enum { JITSCOPE_PROFSUMMARY_HOT = 990000, JITSCOPE_PROFSUMMARY_COLD = 999999 };

/* The shares of the total count, per million, that a file describes. */
extern const uint64_t jitscope_profsummary_cutoffs[JITSCOPE_PROFSUMMARY_CUTOFFS];

/* Zero it to start. */
struct jitscope_profsummary {
    uint64_t function_count, counter_count;
    uint64_t max_function_count; /* of first counters */
    uint64_t max_internal_count; /* of the others */
    uint64_t total;
    /* How many counters have each count. Most counts are small. */
    uint64_t small_frequencies[JITSCOPE_PROFSUMMARY_SMALL];
    struct jitscope_table frequencies;
};

/* The largest `counter_count` counters, none below `min_count`, make up `cutoff` of the total. */
struct jitscope_profsummary_row {
    uint64_t cutoff, min_count, counter_count;
};

void jitscope_profsummary_free(struct jitscope_profsummary *summary);

/* These return 0 or -ENOMEM. Cutoffs rise, and are at most the scale. */
int jitscope_profsummary_add(struct jitscope_profsummary *summary,
                             const struct jitscope_profile_record *record);
int jitscope_profsummary_rows(const struct jitscope_profsummary *summary, const uint64_t *cutoffs,
                              size_t count, struct jitscope_profsummary_row *rows_out);
int jitscope_profsummary_write(const struct jitscope_profsummary *summary, struct jitscope_buffer *buffer);

#endif
