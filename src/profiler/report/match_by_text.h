/* Pairs namesakes in an edited file of which both recordings have an outline. */
#ifndef JITSCOPE_PROFILER_REPORT_MATCH_BY_TEXT_H
#define JITSCOPE_PROFILER_REPORT_MATCH_BY_TEXT_H

#include "profiler/report/file_pairs.h"

void jitscope_match_by_text(const struct jitscope_file_pair *file, const struct jitscope_namesakes *group);

#endif
