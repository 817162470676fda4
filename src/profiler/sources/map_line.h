/* One line of a perf map, as a code event. */
#ifndef JITSCOPE_PROFILER_SOURCES_MAP_LINE_H
#define JITSCOPE_PROFILER_SOURCES_MAP_LINE_H

#include "profiler/recorder/source.h"

/* A line of this many bytes or more is a bad one. */
enum { JITSCOPE_MAP_LINE_LIMIT = 256 * 1024 };

/* What the lines of one map share. */
struct jitscope_map_lines {
    struct jitscope_recorder *recorder;
    const char *path;
    bool complained;
};

/* Records the function of the line at `offset`, if it has one. A map's first bad line gets a note. */
void jitscope_map_line_load(struct jitscope_map_lines *lines, const struct jitscope_stamp *stamp,
                            const char *line, size_t length, uint64_t offset);

#endif
