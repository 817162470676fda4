/* The parts of the table of functions that other views show too. */
#ifndef JITSCOPE_PROFILER_REPORT_RANKING_H
#define JITSCOPE_PROFILER_REPORT_RANKING_H

#include "profiler/report/describe.h"
#include "profiler/report/history.h"
#include "profiler/report/views.h"

/* Prints the table, after that of waits where that belongs. Returns how many rows there are, shown or not. */
size_t jitscope_ranking_print(const struct jitscope_view *view, const struct jitscope_terminal *terminal);

/* Adds compilations, code_size and tiers to a function's JSON row, and with `split` its bodies. */
void jitscope_ranking_add_history(json_t *row, const struct jitscope_recording *recording,
                                  struct jitscope_bodies bodies, bool split);

#endif
