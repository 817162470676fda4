/* The lines of a text profile or a list of inputs, as people save them: with a byte-order mark or without,
 * with any line ending, and with blank lines, stray spaces and # comments. */
#ifndef JITSCOPE_FORMAT_PGO_PROFLINES_H
#define JITSCOPE_FORMAT_PGO_PROFLINES_H

#include "base/error.h"
#include "base/reader.h"

struct jitscope_profspan {
    const char *text;
    size_t size;
};

struct jitscope_proflines {
    struct jitscope_reader reader;
    struct jitscope_profspan line; /* trimmed; empty at the end of the file */
    size_t number, offset;         /* of that line */
};

/* Goes to the first line. Returns -EBADMSG for bytes that are not 8-bit text. */
int jitscope_proflines_open(const void *bytes, size_t size, struct jitscope_error *error,
                            struct jitscope_proflines *lines_out);
void jitscope_proflines_advance(struct jitscope_proflines *lines);

/* Gives a file's text without its byte-order mark, or fails in the same way. */
int jitscope_profspan_open(const void *bytes, size_t size, struct jitscope_error *error,
                           struct jitscope_profspan *text_out);

struct jitscope_profspan jitscope_profspan_trim(struct jitscope_profspan span);

/* Whether the span is a whole decimal number, or a hexadecimal one after 0x, that fits. */
bool jitscope_profspan_number(struct jitscope_profspan span, uint64_t *number_out);

#endif
