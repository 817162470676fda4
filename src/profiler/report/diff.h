/* A comparison as a table: real changes first, the largest at the top. */
#ifndef JITSCOPE_PROFILER_REPORT_DIFF_H
#define JITSCOPE_PROFILER_REPORT_DIFF_H

#include <stdio.h>

#include "profiler/report/comparison.h"

void jitscope_diff_write_text(const struct jitscope_comparison *comparison, bool by_total, size_t limit,
                              FILE *stream);
void jitscope_diff_write_json(const struct jitscope_comparison *comparison, bool by_total, size_t limit,
                              FILE *stream);

/* The same as a page with a differential flame graph. */
void jitscope_diff_write_page(const struct jitscope_comparison *comparison, FILE *stream);

#endif
