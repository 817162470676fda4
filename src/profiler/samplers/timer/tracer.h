/* The timer sampler's tracing process. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_TIMER_TRACER_H
#define JITSCOPE_PROFILER_SAMPLERS_TIMER_TRACER_H

#include "profiler/samplers/timer/link.h"

/* Serves one request in a newly forked process, until the recorder shuts its end of the socket or dies. */
_Noreturn void jitscope_timer_trace(struct jitscope_link link);

#endif
