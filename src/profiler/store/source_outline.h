/* What a recording keeps of a source file's text, so that two versions can be laid side by side when neither
 * is at hand: a short hash of each line, and of the functions that share lines with other code.
 * docs/formats/recording.md gives the format. */
#ifndef JITSCOPE_PROFILER_STORE_SOURCE_OUTLINE_H
#define JITSCOPE_PROFILER_STORE_SOURCE_OUTLINE_H

#include "base/array.h"
#include "base/buffer.h"

/* A function that has a column, as far as it is on its first line. */
struct jitscope_snippet {
    const char *name; /* only for drawing; may be NULL */
    uint32_t line, column;
    uint32_t offset;  /* the column from 0, in bytes that are not white space */
    uint32_t text;    /* a hash; 0 if it cannot be told from copies on the same line */
    uint32_t setting; /* a hash of what is just before and after it on the line; 0 if that says nothing */
    bool is_whole;    /* it ends on that line */
    bool lacks_name;  /* the text does not give it its name, which a runtime made up from what is near */
};

struct jitscope_source_outline {
    JITSCOPE_ARRAY(uint32_t) lines;                   /* hashes; 0 for a line that says nothing */
    JITSCOPE_ARRAY(struct jitscope_snippet) snippets; /* by line and column */
};

void jitscope_source_outline_free(struct jitscope_source_outline *outline);

/* Fills in an outline that holds only the names, lines and columns of its snippets, in any order. */
void jitscope_source_outline_draw(struct jitscope_source_outline *outline, const char *text, size_t size);

void jitscope_source_outline_write(const struct jitscope_source_outline *outline,
                                   struct jitscope_buffer *bytes);

/* Empty if the bytes are damaged. */
struct jitscope_source_outline jitscope_source_outline_read(const void *bytes, size_t size);

/* NULL if there is none. */
const struct jitscope_snippet *jitscope_source_outline_snippet(const struct jitscope_source_outline *outline,
                                                               uint32_t line, uint32_t column);

#endif
