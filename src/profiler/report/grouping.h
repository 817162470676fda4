/* Describes the functions of two recordings for matching.h, and sorts them into groups of namesakes. */
#ifndef JITSCOPE_PROFILER_REPORT_GROUPING_H
#define JITSCOPE_PROFILER_REPORT_GROUPING_H

#include "profiler/report/file_pairs.h"
#include "profiler/report/tally.h"

struct jitscope_grouped {
    const struct jitscope_recording *recordings[JITSCOPE_SIDES];
    struct jitscope_candidate *candidates[JITSCOPE_SIDES]; /* by function */
    jitscope_file_pairs files;
    JITSCOPE_ARRAY(struct jitscope_namesakes) groups; /* those that both recordings have, by file */
    uint32_t group_count;                             /* of all: numbers are below it */
    struct jitscope_candidate **sorted[JITSCOPE_SIDES];
    struct jitscope_strings stems;
};

/* `rows` are by function. */
struct jitscope_grouped
jitscope_grouped_make(const struct jitscope_selection *const selections[JITSCOPE_SIDES],
                      struct jitscope_row *const rows[JITSCOPE_SIDES]);
void jitscope_grouped_free(struct jitscope_grouped *grouped);

#endif
