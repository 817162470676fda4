/* Mends the line rows in V8's jitdump.
 *
 * The rows of baseline code hold bytecode offsets, so they are of no use for its machine code, but they list
 * each script's positions. That helps with the faults of the other tiers:
 *
 * - TurboFan gives the right line and column of what was inlined. It names the outer function's script or
 * that of the row before. Up to node 24 the name is usually overwritten, and only its length is left.
 * - Maglev looks up what was inlined from another script in the outer function's, so the lines are nonsense.
 */
#ifndef JITSCOPE_PROFILER_VM_V8_ROWS_H
#define JITSCOPE_PROFILER_VM_V8_ROWS_H

#include <jitscope/code.h>

#include "base/strings.h"

/* Zero it to start. */
struct jitscope_v8_scripts {
    struct jitscope_strings names;
    struct jitscope_table
        owners; /* by line and column: the one script with code there, or that there are several */
    struct jitscope_table positions; /* the scripts of those that have several */
    struct jitscope_table listed;    /* the functions whose positions are known */
    bool names_inlined_scripts;      /* some row has named another script than its function's */
};

void jitscope_v8_scripts_free(struct jitscope_v8_scripts *scripts);

/* For every load, with or without rows. */
void jitscope_v8_scripts_note(struct jitscope_v8_scripts *scripts, const char *symbol);

/* `seem_inlined` marks the rows that the length of a name shows to be in, or next to, another script. Returns
 * how many of the rows of this load remain. */
size_t jitscope_v8_rows_mend(struct jitscope_v8_scripts *scripts, const char *symbol,
                             struct jitscope_line *rows, const bool *seem_inlined, size_t count);

#endif
