/* A selection's samples in the order of time, for the views that write out every one. */
#ifndef JITSCOPE_PROFILER_REPORT_TIMELINE_H
#define JITSCOPE_PROFILER_REPORT_TIMELINE_H

#include "profiler/report/selection.h"
#include "profiler/report/stack_tree.h"

struct jitscope_timed_sample {
    uint64_t time;
    uint64_t weight;
    const char *spent_on; /* as the sample has it */
    uint32_t thread : 29;
    enum jitscope_sample_state state : 2;
    bool is_stretch : 1;
    uint32_t node; /* in which its stack ends */
};

struct jitscope_timeline {
    struct jitscope_stack_tree stacks; /* of sites; finished */
    JITSCOPE_ARRAY(struct jitscope_timed_sample) samples;
};

struct jitscope_timeline jitscope_timeline_make(const struct jitscope_selection *selection);
void jitscope_timeline_free(struct jitscope_timeline *timeline);

#endif
