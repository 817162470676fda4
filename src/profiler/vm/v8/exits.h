/* The exits to the deoptimiser: one short call for each check and each call, at the end of optimised code.
 *
 * When V8 discards code that is on the stack, it makes the pending call return to its exit. V8's table of
 * positions leaves the exits out, but the code's relocations have theirs.
 */
#ifndef JITSCOPE_PROFILER_VM_V8_EXITS_H
#define JITSCOPE_PROFILER_VM_V8_EXITS_H

#include "profiler/vm/v8/code.h"
#include "profiler/vm/v8/positions.h"

/* `object` is the Code. Gives none if they do not agree with its instructions. */
struct jitscope_v8_positions jitscope_v8_exits_read(struct jitscope_v8_heap *heap,
                                                    const struct jitscope_v8_object *object,
                                                    const struct jitscope_buffer *bytes);

#endif
