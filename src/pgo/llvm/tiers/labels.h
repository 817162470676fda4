/* Computed goto. A program may keep a label's address anywhere, and use it in any tier. So each label gets an
 * address that is no tier's code, and the jump becomes a switch on that. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_LABELS_H
#define JITSCOPE_PGO_LLVM_TIERS_LABELS_H

#include "pgo/llvm/tiers/state.h"

/* Does so throughout the module, for the labels that one function jumps to. Returns 0 or -ENOMEM. */
int jitscope_labels_number(LLVMValueRef body, struct jitscope_tier_function *function);

/* Turns the switches in a copy of that function back into jumps, which the code generator repeats at the end
 * of each handler. Returns 0 or -ENOMEM. */
int jitscope_labels_restore(LLVMValueRef body, const struct jitscope_tier_function *function);

#endif
