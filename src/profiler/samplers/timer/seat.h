/* Chooses the CPU on which the tracer sleeps.
 *
 * A thread that makes system calls without pause nearly always stops at a call's return, if it is told to
 * from another CPU. A tracer that wakes on the thread's own CPU preempts it wherever it is. So the tracer
 * takes turns on the CPUs of such threads. The program's own affinity is never touched. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_TIMER_SEAT_H
#define JITSCOPE_PROFILER_SAMPLERS_TIMER_SEAT_H

#include <sched.h>

#include "profiler/samplers/timer/tracees.h"

struct jitscope_seat {
    cpu_set_t allowed; /* at the start */
    int cpu;           /* or -1 for any of those */
    uint64_t turn;
};

void jitscope_seat_init(struct jitscope_seat *seat);

/* For the next tick. */
void jitscope_seat_choose(struct jitscope_seat *seat, struct jitscope_tracees *tracees, uint64_t now);

#endif
