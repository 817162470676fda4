/* Finds the segments of a recording, also beyond damage. */
#ifndef JITSCOPE_PROFILER_STORE_SEGMENTS_H
#define JITSCOPE_PROFILER_STORE_SEGMENTS_H

#include "base/array.h"
#include "profiler/store/chunks.h"

struct jitscope_file_segment {
    size_t start; /* the offset of its header */
    /* At its first chunk, and ending with its last whole one. Positions are offsets in the file. */
    struct jitscope_reader chunks;
};

struct jitscope_segments {
    unsigned version;
    JITSCOPE_ARRAY(struct jitscope_file_segment) list; /* at least one; free `items` */
    uint64_t room; /* how far the events and samples may expand, and how far the details */
};

/* Refuses what is no recording, is of a later version, or expands beyond `room`. */
int jitscope_segments_find(const void *bytes, size_t size, struct jitscope_error *error,
                           struct jitscope_segments *segments_out);

#endif
