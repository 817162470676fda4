/* Checks and completes the pairs by what the functions call, and are called by. */
#ifndef JITSCOPE_PROFILER_REPORT_MATCH_BY_CALLS_H
#define JITSCOPE_PROFILER_REPORT_MATCH_BY_CALLS_H

#include "profiler/report/namesakes.h"
#include "profiler/report/selection.h"

/* Two namesakes are a pair if, in each recording, one is the only one that calls a certain function, or the
 * only one that it calls. `candidates` are by function. */
void jitscope_match_by_calls(const struct jitscope_selection *const selections[JITSCOPE_SIDES],
                             struct jitscope_candidate *const candidates[JITSCOPE_SIDES]);

#endif
