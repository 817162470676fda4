/* A way to take samples, and to follow the threads, processes and mappings that they need. */
#ifndef JITSCOPE_RECORD_SAMPLER_H
#define JITSCOPE_RECORD_SAMPLER_H

#include "base/error.h"
#include "record/trace.h"

enum { JITSCOPE_DEFAULT_FREQUENCY = 1000, JITSCOPE_MAX_FREQUENCY = 20000 };

/* Each kind of sampler starts its own struct with this. */
struct jitscope_sampler {
    const char *name; /* what it counts, for the recording */
    unsigned frequency;
    /* Follows a child from its coming exec. */
    int (*follow_child)(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder, pid_t pid,
                        struct jitscope_error *error);
    /* Hands `jitscope_recorder_trace` all that happened up to `now`: samples in any order, the rest by time.
     */
    void (*drain)(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder, uint64_t now);
    /* Hands over the rest, and frees the sampler. `recorder` is NULL if nothing was followed. */
    void (*finish)(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder);
};

/* Fails, saying what to do, if the machine refuses perf_event_open. */
int jitscope_perf_sampler_create(unsigned frequency, struct jitscope_error *error,
                                 struct jitscope_sampler **sampler_out);

#endif
