/* A function's line rows and inlined calls as runs of addresses, which is what most protocols ask for. */
#ifndef JITSCOPE_FORMAT_PROFILER_SPANS_H
#define JITSCOPE_FORMAT_PROFILER_SPANS_H

#include <stdbool.h>

#include <jitscope/code.h>

#include "base/array.h"

/* A run of one range that one row covers. It is never empty. */
struct jitscope_span {
    uint64_t address;
    uint64_t size;
    const struct jitscope_line *row; /* a row of zeros for code before the first row */
};

/* Walks the ranges in turn, and the spans of each. Set `code` and zero the rest to start. */
struct jitscope_span_walk {
    const struct jitscope_code *code;
    const struct jitscope_range *range;
    size_t next_row;
    uint64_t offset, range_end; /* counted as rows count */
};

/* Steps to the next range, whether or not the spans of this one were all taken. NULL after the last. */
const struct jitscope_range *jitscope_spans_next_range(struct jitscope_span_walk *walk);

/* Returns false at the end of the range. */
static inline bool jitscope_spans_next(struct jitscope_span_walk *walk, struct jitscope_span *span_out) {
    static const struct jitscope_line no_row;
    const struct jitscope_code *code = walk->code;
    if (walk->offset == walk->range_end)
        return false;
    while (walk->next_row < code->line_count && code->lines[walk->next_row].offset <= walk->offset)
        walk->next_row++;
    uint64_t end = walk->range_end;
    if (walk->next_row < code->line_count && code->lines[walk->next_row].offset < end)
        end = code->lines[walk->next_row].offset;
    span_out->address = walk->range->address + walk->range->size - (walk->range_end - walk->offset);
    span_out->size = end - walk->offset;
    span_out->row = walk->next_row ? &code->lines[walk->next_row - 1] : &no_row;
    walk->offset = end;
    return true;
}

/* A span's file, for the protocols that need one. */
const char *jitscope_spans_file(const struct jitscope_code *code, const struct jitscope_span *span);

/* An unbroken run of the code of one inlined call, with the calls inside it; for call 0, a whole range. */
struct jitscope_extent {
    uint32_t call;
    uint64_t address;
    uint64_t size;
    size_t first_span, end_span;
    size_t parent; /* the extent around it; its own index for a whole range */
    size_t end;    /* the first later extent that is not inside it */
};

/* Zero it to start. It may be filled many times. */
struct jitscope_outline {
    JITSCOPE_ARRAY(struct jitscope_span) spans;
    JITSCOPE_ARRAY(struct jitscope_extent) extents; /* each one before those inside it */
};

/* Returns 0 or -ENOMEM. */
int jitscope_outline_fill(struct jitscope_outline *outline, const struct jitscope_code *code);
void jitscope_outline_free(struct jitscope_outline *outline);

#endif
