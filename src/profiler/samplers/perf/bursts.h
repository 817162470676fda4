/* A faster clock for threads and processes that live for only a few periods.
 *
 * A new thread's clock starts with a whole period, so one that lives for less is never sampled. While such
 * threads have a real share of the CPU time, those that start them get a second clock, about five times as
 * fast, for their children to inherit. A thread counts that one while it is young. Closing it takes it from
 * all threads at once, so a long job that follows a burst of short ones does not pay for it. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_PERF_BURSTS_H
#define JITSCOPE_PROFILER_SAMPLERS_PERF_BURSTS_H

#include "profiler/samplers/perf/perf_events.h"
#include "profiler/samplers/perf/threads.h"

/* Set the pointers, and zero the rest. */
struct jitscope_bursts {
    const struct jitscope_perf_events *events;
    const struct jitscope_perf_threads *threads;

    jitscope_perf_descriptors clocks;
    size_t creator_count;
    uint64_t closed_at;
    uint64_t changes; /* of a clock's period */

    /* CPU time, of which the older counts for less. */
    uint64_t short_time, all_time;
    uint64_t used_when_halved;
};

void jitscope_bursts_close(struct jitscope_bursts *bursts);

/* The period of the clock that counts for a thread at this time; for the faster one, its mean. */
uint64_t jitscope_bursts_period_of(const struct jitscope_bursts *bursts,
                                   const struct jitscope_perf_thread *thread, uint64_t time);

void jitscope_bursts_take_birth(const struct jitscope_bursts *bursts, struct jitscope_perf_thread *thread);
void jitscope_bursts_take_exit(struct jitscope_bursts *bursts, const struct jitscope_perf_thread *thread);

/* Call it every few milliseconds. */
void jitscope_bursts_step(struct jitscope_bursts *bursts);

#endif
