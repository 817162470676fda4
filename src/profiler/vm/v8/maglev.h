/* Positions for the code of Maglev, V8's middle tier, which up to node 24 comes with no table of them.
 *
 * It does have a position for each exit to the deoptimiser (exits.h). Every call has such an exit, and so has
 * every check that may fail.
 */
#ifndef JITSCOPE_PROFILER_VM_V8_MAGLEV_H
#define JITSCOPE_PROFILER_VM_V8_MAGLEV_H

#include "profiler/vm/v8/code.h"
#include "profiler/vm/v8/function.h"

/* `functions` are the code's own, and then one for each inlined call. */
struct jitscope_v8_positions
jitscope_v8_maglev_positions(struct jitscope_v8_heap *heap, const struct jitscope_v8_code *code,
                             const struct jitscope_buffer *bytes, const struct jitscope_v8_positions *exits,
                             const struct jitscope_v8_function *functions, size_t function_count);

#endif
