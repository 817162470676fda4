/* Bringing a function, once, to the form that all its tiers start from. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_SETTLE_H
#define JITSCOPE_PGO_LLVM_TIERS_SETTLE_H

#include "pgo/llvm/tiers/state.h"

/* Simplifies the body in place, inlines its smallest callees, which are settled too, and marks its loops.
 * Does nothing but read the body if that has been done. Returns 0, -EINVAL or -ENOMEM. */
int jitscope_settle(LLVMValueRef body, struct jitscope_tier_function *function);

#endif
