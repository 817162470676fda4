/* Turns a perf map into code events as it grows. Its lines carry no times, so each gets the span within which
 * it must have been written; where spans leave two names for one sample, the report says so. */
#ifndef JITSCOPE_PROFILER_SOURCES_MAP_READER_H
#define JITSCOPE_PROFILER_SOURCES_MAP_READER_H

#include "base/clock.h"
#include "profiler/sources/map_line.h"
#include "profiler/sources/tail.h"

/* A file's modification time may be behind the clock by this much. */
#define JITSCOPE_LONGEST_TICK (10 * JITSCOPE_MILLISECOND)

struct jitscope_map_reader {
    struct jitscope_map_lines lines;
    struct jitscope_tail tail;
    pid_t pid;
    uint64_t last_arrival; /* of the previous lines; at first, the process's start */
    bool is_buffered; /* the writer saves lines up, so their arrival says only that they came since then */
    bool is_watched;  /* a write wakes the recorder */
    bool looked;
    bool in_long_line;
};

/* Takes the new lines, the first of which had been written by `first_by`. If the file `is_final`, that
   includes a last line with no newline. */
void jitscope_map_reader_poll(struct jitscope_map_reader *reader, uint64_t first_by, bool is_final,
                              struct jitscope_buffer *scratch);

#endif
