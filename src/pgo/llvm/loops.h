/* Leaving the first tier in the middle of a call.
 *
 * A marker is a call at the top of a loop, with the loop's number and every value that is live there. It is
 * made before the module is copied, so all tiers agree on what is handed over. It changes no function's hash.
 */
#ifndef JITSCOPE_PGO_LLVM_LOOPS_H
#define JITSCOPE_PGO_LLVM_LOOPS_H

#include "pgo/llvm/program.h"

#define JITSCOPE_LOOP_MARKER "jitscope.loop"

/* Marks the loops at which a function can hand over, and adds them to the program. Returns 0 or -ENOMEM. */
int jitscope_loops_mark(LLVMValueRef function, struct jitscope_program *program);

static inline size_t jitscope_loop_number(LLVMValueRef marker) {
    return LLVMConstIntGetZExtValue(LLVMGetOperand(marker, 0));
}

static inline unsigned jitscope_loop_value_count(LLVMValueRef marker) {
    return LLVMGetNumArgOperands(marker) - 1;
}

static inline LLVMValueRef jitscope_loop_value(LLVMValueRef marker, unsigned index) {
    return LLVMGetOperand(marker, index + 1);
}

/* The struct of a marker's values. */
LLVMTypeRef jitscope_loop_state_type(LLVMValueRef marker);

/* The type of what carries on: it takes a pointer to that struct, and returns what the function would have.
 */
LLVMTypeRef jitscope_loop_resume_type(LLVMValueRef marker);

/* Moves the body of the marker's function into a new one of that type, which starts at the marker. The old
 * one is left empty, and no edge from an invoke may be critical. Returns NULL when memory runs out. */
LLVMValueRef jitscope_loop_resume(LLVMValueRef marker);

#endif
