/* Finds the frame pointer of a frame whose sample has only the stack and instruction pointers.
 *
 * Nearly always the function's code says how far apart the two are. Where it only sets limits, each place
 * within them is tried. Stacks are not cleared, so they are littered with the frames of calls that are over:
 * a place is believed only if the calls from there outwards fit together, and no other place does as well.
 */
#ifndef JITSCOPE_PROFILER_UNWIND_RECOVERY_H
#define JITSCOPE_PROFILER_UNWIND_RECOVERY_H

#include "profiler/unwind/table.h"

/* Sets the frame's register, or fails and leaves it alone. */
bool jitscope_frame_pointer_recover(struct jitscope_unwind_table *table, const struct jitscope_arch *arch,
                                    const struct jitscope_stack_copy *stack,
                                    struct jitscope_frame_state *frame);

#endif
