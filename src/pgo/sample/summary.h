/* How a profile's counts are distributed, from which a compiler decides what is hot. */
#ifndef JITSCOPE_PGO_SAMPLE_SUMMARY_H
#define JITSCOPE_PGO_SAMPLE_SUMMARY_H

#include "format/pgo/profsummary.h"
#include "pgo/sample/profile.h"

struct jitscope_sample_summary {
    uint64_t total, max_count, max_head, line_count, function_count;
    struct jitscope_profsummary_row rows[JITSCOPE_PROFSUMMARY_CUTOFFS];
};

/* The contexts of one function count as one. The profile may be arranged. */
struct jitscope_sample_summary jitscope_sample_summarise(const struct jitscope_sample_profile *profile);

/* The smallest count in the first row that covers `cutoff`, which is at most the cold one. */
uint64_t jitscope_sample_threshold(const struct jitscope_sample_summary *summary, uint64_t cutoff);

/* Of the lines of a function and of all its inlinees. */
struct jitscope_sample_heat {
    uint64_t sum, max, hot_lines;
};

struct jitscope_sample_heat jitscope_sample_heat_of(const struct jitscope_sample_function *function,
                                                    uint64_t hot_threshold);

#endif
