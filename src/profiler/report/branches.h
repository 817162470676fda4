/* Walks a selection as a call tree in which each function appears once below its caller, or, inverted, below
 * its callee. Branches are merged only as they are reached, so those too small to show cost nothing. */
#ifndef JITSCOPE_PROFILER_REPORT_BRANCHES_H
#define JITSCOPE_PROFILER_REPORT_BRANCHES_H

#include "profiler/report/tally.h"

struct jitscope_walk {
    const struct jitscope_selection *selection;
    uint32_t root; /* a function, or JITSCOPE_NONE for whole stacks */
    bool inverted;
    bool by_name;         /* merges the functions that have one name */
    double least_percent; /* of the samples in the tree */

    /* Called in preorder, with the heavier of two siblings first. In an inverted tree, `total` counts the
       samples that came through this chain of callers, and `self` those of them that were in the root's own
       code. */
    void (*visit)(void *context, const struct jitscope_row *row, uint32_t depth);
    void *context;
};

/* Returns whether any branch was too small to visit. */
bool jitscope_branches_walk(const struct jitscope_walk *walk);

#endif
