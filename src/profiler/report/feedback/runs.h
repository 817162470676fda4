/* How often each instruction of the sampled code ran, and whom it called.
 *
 * Branch stacks give that exactly, for the stretches that they saw. Other samples tell only where time went,
 * and the rest is estimated. */
#ifndef JITSCOPE_PROFILER_REPORT_FEEDBACK_RUNS_H
#define JITSCOPE_PROFILER_REPORT_FEEDBACK_RUNS_H

#include "profiler/report/feedback/block_graph.h"
#include "profiler/report/selection.h"

struct jitscope_seen_call {
    uint32_t instruction;
    uint32_t callee; /* a compilation */
    double count;    /* from stacks, as the callee's samples tell it */
};

struct jitscope_code_runs {
    double samples;                    /* that are its own; a branch stack is shared among its ranges */
    struct jitscope_block_graph graph; /* empty without samples, or without the code's bytes */
    double *counts;                    /* by instruction */
    double entries;
    JITSCOPE_ARRAY(struct jitscope_seen_call) calls; /* by instruction */
};

struct jitscope_runs {
    struct jitscope_code_runs *codes; /* by compilation */
    size_t count;
};

struct jitscope_runs jitscope_runs_count(const struct jitscope_selection *selection,
                                         const struct jitscope_arch *arch);
void jitscope_runs_free(struct jitscope_runs *runs);

#endif
