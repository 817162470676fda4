/* Mends the line rows in V8's jitdump.
 *
 * The rows of baseline code hold bytecode offsets, so they are of no use for its machine code. The rows of
 * optimised code give the right line and column of what was inlined, but always the outer function's script,
 * and often with its name overwritten. The first fault helps with the second: baseline rows list each
 * script's positions.
 */
#ifndef JITSCOPE_RECORD_SOURCES_V8_ROWS_H
#define JITSCOPE_RECORD_SOURCES_V8_ROWS_H

#include <jitscope/code.h>

#include "base/strings.h"

/* Zero it to start. */
struct jitscope_v8_scripts {
    struct jitscope_strings names;
    struct jitscope_table
        owners; /* by line and column: the one script with code there, or that there are several */
    struct jitscope_table positions; /* the scripts of those that have several */
    struct jitscope_table listed;    /* the functions whose positions are known */
};

void jitscope_v8_scripts_free(struct jitscope_v8_scripts *scripts);

/* Returns how many of the rows of this load remain. */
size_t jitscope_v8_rows_mend(struct jitscope_v8_scripts *scripts, const char *symbol,
                             struct jitscope_line *rows, size_t count);

#endif
