#ifndef JITSCOPE_PROFILER_SAMPLERS_PERF_REFUSAL_H
#define JITSCOPE_PROFILER_SAMPLERS_PERF_REFUSAL_H

#include "base/error.h"

/* Says what would make this machine allow perf_event_open, after a semicolon. Returns `result`. */
int jitscope_perf_refusal_explain(int result, struct jitscope_error *error);

#endif
