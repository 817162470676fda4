/* How alike two sample profiles are, by llvm-profdata's measures. */
#ifndef JITSCOPE_PGO_SAMPLE_LIKENESS_H
#define JITSCOPE_PGO_SAMPLE_LIKENESS_H

#include "pgo/sample/profile.h"

enum jitscope_sample_side { JITSCOPE_SAMPLE_BASE, JITSCOPE_SAMPLE_TEST, JITSCOPE_SAMPLE_SIDES };

/* How many things each profile has, and how many of them both have. */
struct jitscope_sample_tally {
    uint64_t each[JITSCOPE_SAMPLE_SIDES], both;
};

/* Of the lines of a function, or of a program. */
struct jitscope_sample_likeness {
    uint64_t samples[JITSCOPE_SAMPLE_SIDES];
    uint64_t unique[JITSCOPE_SAMPLE_SIDES]; /* on lines that the other lacks */
    uint64_t lesser, greater;               /* the sums of the smaller and of the larger count of each line */
    double similarity;                      /* 1 if the samples are spread in the same shares */
};

struct jitscope_sample_function_likeness {
    const struct jitscope_sample_function *function; /* of the test profile */
    bool is_in_base;
    uint64_t max_count;
    struct jitscope_sample_likeness likeness;
};

struct jitscope_sample_comparison {
    struct jitscope_sample_likeness program;
    struct jitscope_sample_tally functions, hot_functions, hot_lines;
    JITSCOPE_ARRAY(struct jitscope_sample_function_likeness) details; /* to be freed */
};

/* The profiles share their names, and are not arranged. */
struct jitscope_sample_comparison jitscope_sample_compare(const struct jitscope_sample_profile *base,
                                                          const struct jitscope_sample_profile *test);

static inline double jitscope_sample_share(uint64_t part, uint64_t whole) {
    return whole ? (double)part / (double)whole : 0;
}

static inline double jitscope_sample_percent(uint64_t part, uint64_t whole) {
    return 100 * jitscope_sample_share(part, whole);
}

#endif
