/* The part of an annotation's text that shows source lines. */
#ifndef JITSCOPE_PROFILER_REPORT_ANNOTATION_SOURCE_H
#define JITSCOPE_PROFILER_REPORT_ANNOTATION_SOURCE_H

#include "profiler/report/annotation.h"
#include "profiler/report/grid.h"

void jitscope_annotation_print_source(struct jitscope_annotation *annotation,
                                      const struct jitscope_terminal *terminal);

/* What is wrong with the files that have been asked for. */
void jitscope_annotation_print_source_notes(const struct jitscope_annotation *annotation,
                                            const struct jitscope_terminal *terminal);

/* Empty for 0, so that the rows with samples stand out. */
void jitscope_annotation_add_share(struct jitscope_grid *grid, uint64_t part, uint64_t whole,
                                   bool highlighted);

#endif
