/* The table of waits. The self time of a waiting thread is all in a mark such as "[waiting: futex]", so this
 * charges each wait to the innermost line of the program's own code. */
#ifndef JITSCOPE_PROFILER_REPORT_WAITS_H
#define JITSCOPE_PROFILER_REPORT_WAITS_H

#include "profiler/report/describe.h"

/* Prints at most `limit` rows and an empty line, or nothing if no thread waited. */
void jitscope_waits_print(const struct jitscope_selection *selection, size_t limit,
                          const struct jitscope_terminal *terminal);
json_t *jitscope_waits_json(const struct jitscope_selection *selection, size_t limit);

/* The function of the first row, or JITSCOPE_NONE. */
uint32_t jitscope_waits_longest(const struct jitscope_selection *selection);

#endif
