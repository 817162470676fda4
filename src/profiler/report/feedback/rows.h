/* Turns the counts of a compilation's instructions into those of source lines, in their inlined contexts. */
#ifndef JITSCOPE_PROFILER_REPORT_FEEDBACK_ROWS_H
#define JITSCOPE_PROFILER_REPORT_FEEDBACK_ROWS_H

#include "pgo/sample/builder.h"
#include "profiler/report/feedback/runs.h"
#include "profiler/report/feedback/symbols.h"

/* Adds one outermost function, with every count times `scale`. The compilation has a symbol and a graph. */
void jitscope_feedback_rows_add(struct jitscope_sample_builder *builder,
                                struct jitscope_feedback_symbols *symbols,
                                const struct jitscope_compilation *compilation,
                                const struct jitscope_code_runs *runs, double scale);

#endif
