/* Pairs namesakes by their lines and columns, in a file whose text is the same or is not known.
 *
 * The functions that a name alone pairs are *anchors*: they show how far the lines around them have moved. */
#ifndef JITSCOPE_PROFILER_REPORT_MATCH_BY_PLACE_H
#define JITSCOPE_PROFILER_REPORT_MATCH_BY_PLACE_H

#include "profiler/report/file_pairs.h"

/* `groups` are all those of the file that both recordings have. */
void jitscope_match_by_place(const struct jitscope_file_pair *file, const struct jitscope_namesakes *groups,
                             size_t count);

#endif
