/* Estimates how often each block ran from the time that its instructions took. */
#ifndef JITSCOPE_PROFILER_REPORT_FEEDBACK_ESTIMATE_H
#define JITSCOPE_PROFILER_REPORT_FEEDBACK_ESTIMATE_H

#include "profiler/report/feedback/block_graph.h"

/* Replaces each instruction's samples by how often it ran, as the samples that an instruction of usual speed
 * would have got. Returns how often the function was entered, in that unit. The graph is not empty.
 *
 * `calls` has for each instruction how often a call ran as its callees tell it, or 0 if they do not. */
double jitscope_estimate_runs(const struct jitscope_block_graph *graph, const double *calls, double *samples);

#endif
