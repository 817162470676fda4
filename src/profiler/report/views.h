/* The views of `jitscope report`. Each writes to a stream, whose errors are the caller's to check. */
#ifndef JITSCOPE_PROFILER_REPORT_VIEWS_H
#define JITSCOPE_PROFILER_REPORT_VIEWS_H

#include <stdio.h>

#include "profiler/report/counts.h"
#include "profiler/report/tally.h"

struct jitscope_view {
    const struct jitscope_selection *selection;
    FILE *stream;
    const struct jitscope_counts *counts; /* or NULL */

    /* Tables. */
    enum jitscope_grouping grouping;
    size_t limit; /* the most rows; SIZE_MAX for all */
    bool by_total;
    bool split;
    bool is_brief; /* long names are shortened, and rows with no time of their own left out */

    /* Trees. */
    uint32_t root; /* a function, or JITSCOPE_NONE for whole stacks */
    bool inverted;
    double least_percent;

    /* The page. */
    bool no_source;
    const char *source_folder;
};

typedef void jitscope_view_writer(const struct jitscope_view *view);

jitscope_view_writer jitscope_view_table_text, jitscope_view_table_json;
jitscope_view_writer jitscope_view_tree_text, jitscope_view_tree_json;
jitscope_view_writer jitscope_view_recompiled_text, jitscope_view_recompiled_json;
jitscope_view_writer jitscope_view_page, jitscope_view_folded, jitscope_view_pprof, jitscope_view_speedscope;

#endif
