/* Joins the tracer to waits.h, for --wall. All of this does nothing without it. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_TIMER_OFF_CPU_H
#define JITSCOPE_PROFILER_SAMPLERS_TIMER_OFF_CPU_H

#include "profiler/samplers/timer/tracees.h"

void jitscope_off_cpu_init(struct jitscope_tracees *tracees);

/* For each of these, the thread's meter has just been read. */
void jitscope_off_cpu_begin(struct jitscope_tracee *tracee);
void jitscope_off_cpu_look(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee);
void jitscope_off_cpu_end(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee);

/* For a thread that has been told to stop. It may wait for a disk first. */
void jitscope_off_cpu_look_on_way_to_stop(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee);

#endif
