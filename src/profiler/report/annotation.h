/* One function's source lines and machine code, with their samples. */
#ifndef JITSCOPE_PROFILER_REPORT_ANNOTATION_H
#define JITSCOPE_PROFILER_REPORT_ANNOTATION_H

#include "profiler/report/history.h"
#include "profiler/report/listing.h"
#include "profiler/report/sources.h"
#include "profiler/report/spending.h"

#define JITSCOPE_HOTTEST_COMPILATION 0
#define JITSCOPE_EVERY_COMPILATION SIZE_MAX

struct jitscope_annotation_options {
    size_t compilation; /* its number, from 1, or one of the above */
    const char *source_folder;
    bool att_syntax;
    bool whole; /* also shows long runs of code without samples */
};

struct jitscope_instruction_samples {
    uint64_t self;
    uint64_t calls; /* in what the instruction called */
};

struct jitscope_annotated_code {
    const struct jitscope_compilation *compilation;
    size_t number; /* among the compilations of its own function */
    struct jitscope_listing listing;
    struct jitscope_instruction_samples *samples; /* for each instruction */
    uint64_t self;
    uint64_t total;
};

struct jitscope_annotation {
    const struct jitscope_selection *selection;
    const struct jitscope_annotation_options *options;
    struct jitscope_row row;
    jitscope_rows
        lines; /* by file and line; those of line 0 come last, and hold the samples that have none */
    jitscope_source_spans spans;       /* its text, if no sample has a line */
    struct jitscope_spending spending; /* of the lines */
    struct jitscope_history history;
    struct jitscope_sources sources;
    /* The chosen compilations. The hottest may be that of another function, into which this one was inlined.
     */
    JITSCOPE_ARRAY(struct jitscope_annotated_code) codes;
};

/* Fails if the function has no compilation of that number. The arguments must outlive the annotation. */
int jitscope_annotation_make(const struct jitscope_selection *selection, uint32_t function,
                             const struct jitscope_annotation_options *options, struct jitscope_error *error,
                             struct jitscope_annotation *annotation_out);
void jitscope_annotation_free(struct jitscope_annotation *annotation);

void jitscope_annotation_write_text(struct jitscope_annotation *annotation, FILE *stream);
void jitscope_annotation_write_json(struct jitscope_annotation *annotation, FILE *stream);

#endif
