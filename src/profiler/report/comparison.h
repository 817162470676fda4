/* Two recordings, function by function. */
#ifndef JITSCOPE_PROFILER_REPORT_COMPARISON_H
#define JITSCOPE_PROFILER_REPORT_COMPARISON_H

#include "profiler/report/matching.h"

/* A change within this many standard deviations of the sampling error is called noise. With the usual two,
 * one unchanged function in twenty would seem to have changed. */
#define JITSCOPE_NOISE_DEVIATIONS 3.0

struct jitscope_change {
    double amount; /* new less old, in seconds or in percent */
    bool noise;
};

/* A function's self or total time. */
struct jitscope_paired_weights {
    uint64_t weights[JITSCOPE_SIDES];
    uint64_t added_variance; /* by its long samples, on both sides; in samples squared */
};

/* A function of either recording, or of both. */
struct jitscope_pair {
    const struct jitscope_function *function; /* as the new recording has it, if it does */
    struct jitscope_paired_weights self, total;
    /* It is of one recording, but may be any of some namesakes in the other: its weights are no change. */
    bool is_unsure;
    uint32_t doubt; /* if so, its index among the comparison's `doubts` */
};

/* Namesakes that could not be paired. Whichever is which, their sums can be compared. */
struct jitscope_unsure_group {
    struct jitscope_pair sum; /* first, so that it leads here; its function is one of them */
    uint32_t counts[JITSCOPE_SIDES];
    bool has_several_names; /* that a runtime inferred */
};

struct jitscope_comparison {
    const struct jitscope_selection *selections[JITSCOPE_SIDES];
    bool by_share;
    double samples_per_unit[JITSCOPE_SIDES]; /* of an amount */
    JITSCOPE_ARRAY(struct jitscope_pair) pairs;
    JITSCOPE_ARRAY(struct jitscope_unsure_group) doubts;
    uint32_t *pair_of[JITSCOPE_SIDES]; /* for each function */
};

/* Compares seconds, or with `by_share` each function's share of its own recording. */
struct jitscope_comparison jitscope_comparison_make(const struct jitscope_selection *old,
                                                    const struct jitscope_selection *new, bool by_share);
void jitscope_comparison_free(struct jitscope_comparison *comparison);

double jitscope_comparison_amount(const struct jitscope_comparison *comparison, enum jitscope_side side,
                                  uint64_t weight);

/* How many times larger the variance is than that of so many separate samples. */
double jitscope_comparison_dispersion(const struct jitscope_comparison *comparison,
                                      const struct jitscope_paired_weights *paired);
struct jitscope_change jitscope_comparison_change(const struct jitscope_comparison *comparison,
                                                  const struct jitscope_paired_weights *paired);

#endif
