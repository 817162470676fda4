/* One line of a perf map, as a code event. */
#ifndef JITSCOPE_RECORD_SOURCES_MAP_LINE_H
#define JITSCOPE_RECORD_SOURCES_MAP_LINE_H

#include "base/error.h"
#include "record/source.h"

/* Records the line's function, if it has one. Returns 0, or -EINVAL for a bad line. */
int jitscope_map_line_load(struct jitscope_recorder *recorder, const struct jitscope_occasion *occasion,
                           const char *line, size_t length, struct jitscope_error *error);

#endif
