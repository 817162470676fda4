/* The cell that holds a function's name, counters and bitmap. Both calls need the runtime's lock. */
#ifndef JITSCOPE_PGO_RUNTIME_JIT_FUNCTION_CELL_H
#define JITSCOPE_PGO_RUNTIME_JIT_FUNCTION_CELL_H

#include "pgo/runtime/jit/state.h"

/* Makes a function cell, and makes its name known. Without counters, the cell is only a name. */
int jitscope_rt_cell_make(struct jitscope_rt *runtime, const struct jitscope_rt_record *record,
                          struct jitscope_function_cell **cell_out);

/* Sets a record's counters and bitmap to what they start as. */
void jitscope_rt_record_clear(const struct jitscope_rt_record *record, uint64_t flags);

#endif
