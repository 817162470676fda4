/* Making a copy of a settled function count, and hand over to the next tier. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_COUNTING_H
#define JITSCOPE_PGO_LLVM_TIERS_COUNTING_H

#include "pgo/llvm/tiers/state.h"

/* For either of the first two tiers. Returns 0 or -ENOMEM. */
int jitscope_counting_add(LLVMValueRef body, struct jitscope_tier_function *function,
                          enum jitscope_tier_level tier);

/* Instruments the rest of a call, from one loop on. Gives that new function, or NULL when memory runs out.
 */
LLVMValueRef jitscope_counting_add_from(LLVMValueRef body, const struct jitscope_tier_loop *loop);

/* For a function that has no other tier, once it is optimised: only counts its calls and trips, together.
 * Returns 0 or -ENOMEM. */
int jitscope_counting_add_heat(LLVMValueRef body, struct jitscope_tier_function *function);

#endif
