/* Chooses the code that a sample profile speaks of. A profile knows a function only by its name, and a line
 * only by its distance from the function's first, so code whose debug data lacks those cannot be in it. */
#ifndef JITSCOPE_PROFILER_REPORT_FEEDBACK_CHOICE_H
#define JITSCOPE_PROFILER_REPORT_FEEDBACK_CHOICE_H

#include "profiler/report/feedback/runs.h"
#include "profiler/report/feedback/symbols.h"

/* Sets `chosen` by compilation, and adds notes on what is left out. Fails if that is the busiest binary. */
int jitscope_feedback_choose(struct jitscope_recording *recording, struct jitscope_feedback_symbols *symbols,
                             const struct jitscope_runs *runs, jitscope_filter_words binaries,
                             struct jitscope_error *error, bool *chosen);

#endif
