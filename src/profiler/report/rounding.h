/* Whole counts of samples, for the formats that have no fractions. */
#ifndef JITSCOPE_PROFILER_REPORT_ROUNDING_H
#define JITSCOPE_PROFILER_REPORT_ROUNDING_H

#include "profiler/store/recording.h"

/* Zero it to start. */
struct jitscope_rounding {
    uint64_t weight; /* so far */
    uint64_t count;
};

/* Carries what is rounded off to the next weight, so that any run of counts is within one of its true sum,
 * however many of them are worth a fraction of a sample. The count may be 0. */
static inline uint64_t jitscope_rounding_next(struct jitscope_rounding *rounding,
                                              const struct jitscope_recording *recording, uint64_t weight) {
    uint64_t before = rounding->count;
    rounding->weight += weight;
    rounding->count = jitscope_recording_whole_samples(recording, rounding->weight);
    return rounding->count - before;
}

#endif
