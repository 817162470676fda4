/* Which source files of two recordings are versions of one file, though it may have been moved or renamed. */
#ifndef JITSCOPE_PROFILER_REPORT_FILE_PAIRS_H
#define JITSCOPE_PROFILER_REPORT_FILE_PAIRS_H

#include "profiler/report/line_map.h"

enum jitscope_file_change {
    JITSCOPE_FILE_UNCHECKED, /* a recording has no checksum of it */
    JITSCOPE_FILE_SAME,
    JITSCOPE_FILE_EDITED,
};

struct jitscope_file_pair {
    const char *names[JITSCOPE_SIDES]; /* NULL where a recording has no such file */
    const struct jitscope_source_file *stamps[JITSCOPE_SIDES];
    enum jitscope_file_change change;
    bool is_doubtful; /* only the ends of their paths say that they are one file */
    struct jitscope_source_outline outlines[JITSCOPE_SIDES];
    struct jitscope_line_map map; /* made only if both versions have outlines, and differ */
};

typedef JITSCOPE_ARRAY(struct jitscope_file_pair) jitscope_file_pairs;

/* Sets the `file` of each candidate, given its stem and build id. */
jitscope_file_pairs
jitscope_file_pairs_make(const struct jitscope_recording *const recordings[JITSCOPE_SIDES],
                         struct jitscope_candidate *const candidates[JITSCOPE_SIDES]);
void jitscope_file_pairs_free(jitscope_file_pairs *pairs);

static inline bool jitscope_file_pair_is_mapped(const struct jitscope_file_pair *pair) {
    return pair->map.rows[JITSCOPE_OLD].count;
}

#endif
