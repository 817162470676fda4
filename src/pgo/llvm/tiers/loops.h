/* Changing tiers in the middle of a call.
 *
 * A marker is a call at the top of a loop, with the loop's number and every value that is live there. It is
 * made before any tier is, so all agree on what is handed over. The rest of the call then runs in a second
 * frame on top of the first, which keeps the variables in memory, the variadic arguments and the state of any
 * setjmp. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_LOOPS_H
#define JITSCOPE_PGO_LLVM_TIERS_LOOPS_H

#include "pgo/llvm/tiers/state.h"

#define JITSCOPE_LOOP_MARKER "jitscope.loop"

enum { JITSCOPE_LOOP_MOST_VALUES = 512 };

/* Marks the loops of a body, and gives the function a record of each. Returns 0 or -ENOMEM. */
int jitscope_loops_mark(LLVMValueRef body, struct jitscope_tier_function *function);

static inline bool jitscope_loop_is_marker(LLVMValueRef instruction) {
    return strcmp(jitscope_ir_callee_name(instruction), JITSCOPE_LOOP_MARKER) == 0;
}

static inline struct jitscope_tier_loop *jitscope_loop_of(LLVMValueRef marker,
                                                          const struct jitscope_tier_function *function) {
    return &function->loops[LLVMConstIntGetZExtValue(LLVMGetOperand(marker, 0))];
}

static inline unsigned jitscope_loop_value_count(LLVMValueRef marker) {
    return LLVMGetNumArgOperands(marker) - 1;
}

static inline LLVMValueRef jitscope_loop_value(LLVMValueRef marker, unsigned index) {
    return LLVMGetOperand(marker, index + 1);
}

/* In a copy of the loop's function. NULL if it is not there. */
LLVMValueRef jitscope_loop_find_marker(LLVMValueRef body, const struct jitscope_tier_loop *loop);

#endif
