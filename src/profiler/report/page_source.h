/* The source text that a page holds: the lines around its samples, up to a budget. */
#ifndef JITSCOPE_PROFILER_REPORT_PAGE_SOURCE_H
#define JITSCOPE_PROFILER_REPORT_PAGE_SOURCE_H

#include "profiler/report/page_data.h"
#include "profiler/report/sources.h"
#include "profiler/report/views.h"

struct jitscope_page_source {
    const struct jitscope_view *view;
    struct jitscope_page_data *data;
    struct jitscope_sources sources;
    json_t *lines; /* by the index of the file's name, then by line */
    json_t
        *definitions; /* by function, for those without line data: spans of a file, a first and a last line */
    size_t line_count;
};

/* Starts with the source of the sampled functions, from the hottest down. */
struct jitscope_page_source jitscope_page_source_make(const struct jitscope_view *view,
                                                      struct jitscope_page_data *data);

/* Adds what the budget allows. */
void jitscope_page_source_add(struct jitscope_page_source *source, const char *file, uint64_t first,
                              uint64_t last);

/* Puts the text into the page's head, and frees the rest. */
void jitscope_page_source_finish(struct jitscope_page_source *source);

#endif
