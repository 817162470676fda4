/* What is done at each kind of stop of a traced thread. See ptrace(2). */
#ifndef JITSCOPE_PROFILER_SAMPLERS_TIMER_STOPS_H
#define JITSCOPE_PROFILER_SAMPLERS_TIMER_STOPS_H

#include "profiler/samplers/timer/tracees.h"

/* Acts on the next stop or exit of a thread, or of any if `tid` is 0, and lets the thread go on. Fails if
   there is none. */
bool jitscope_stops_serve(struct jitscope_tracees *tracees, pid_t tid);

#endif
