/* Making first-tier code of a copy of a settled function: it counts as counts.h says, and hands over. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_COUNTING_H
#define JITSCOPE_PGO_LLVM_TIERS_COUNTING_H

#include "pgo/llvm/tiers/state.h"

/* Returns 0 or -ENOMEM. */
int jitscope_counting_add(LLVMValueRef body, struct jitscope_tier_function *function);

/* The same for the rest of a call, from one loop on. Gives that new function, or NULL when memory runs out.
 */
LLVMValueRef jitscope_counting_add_from(LLVMValueRef body, const struct jitscope_tier_loop *loop);

/* For a function that has no other tier, once it is optimised: only counts its calls and trips, together.
 * Returns 0 or -ENOMEM. */
int jitscope_counting_add_heat(LLVMValueRef body, struct jitscope_tier_function *function);

#endif
