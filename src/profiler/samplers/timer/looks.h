/* Chooses the threads to look at for a tick, and tells those that are running to stop.
 *
 * A look costs a read from /proc, which is too much for a thousand sleeping threads at each tick. So those
 * become dormant, and are looked at in turn. A process with many of them is asked for its own CPU clock, and
 * they are searched at once if that shows more than its other threads have used. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_TIMER_LOOKS_H
#define JITSCOPE_PROFILER_SAMPLERS_TIMER_LOOKS_H

#include "profiler/samplers/timer/tracees.h"

/* Zero it to start. */
struct jitscope_looks {
    size_t turn; /* in the list of tracees */
    uint64_t lap_count;
    uint64_t lap_began;
    uint64_t searches_paid_until; /* they would be within their allowance if they had ended then */
    JITSCOPE_ARRAY(struct jitscope_traced_process *) crowded; /* for one tick */
    bool has_neighbour; /* a thread on the tracer's CPU was told to stop at the latest tick */
};

struct jitscope_tick {
    uint64_t time;
    bool is_overdue;
    bool is_for_the_young; /* it comes on top of those that the rate asks for */
    int cpu;               /* the tracer's */
    bool has_preempted;    /* its timer gave it that CPU at once */
};

void jitscope_looks_take(struct jitscope_looks *looks, struct jitscope_tracees *tracees,
                         const struct jitscope_tick *tick);

#endif
