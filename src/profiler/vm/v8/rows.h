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

#include "profiler/vm/dump.h"

/* These are members of `struct jitscope_vm_dialect`. */
void *jitscope_v8_rows_create(void);
void jitscope_v8_rows_destroy(void *state);
void jitscope_v8_rows_mend(void *state, const char *symbol, struct jitscope_vm_rows *rows);

#endif
