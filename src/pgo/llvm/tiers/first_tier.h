#ifndef JITSCOPE_PGO_LLVM_TIERS_FIRST_TIER_H
#define JITSCOPE_PGO_LLVM_TIERS_FIRST_TIER_H

#include "pgo/llvm/tiers/state.h"

/* Fills in the tiers from a module, and turns that into what the engine is to compile. Takes the session's
 * lock as it needs to. Returns 0, -EINVAL or -ENOMEM. */
int jitscope_first_tier_build(LLVMModuleRef module, const struct jitscope_llvm_tiers_options *options,
                              struct jitscope_llvm_tiers *tiers);

#endif
