#ifndef JITSCOPE_PGO_LLVM_TIERS_NEXT_TIER_H
#define JITSCOPE_PGO_LLVM_TIERS_NEXT_TIER_H

#include "pgo/llvm/tiers/plan.h"

/* Makes a plan into an optimised piece, which the context owns. It needs no lock. Returns 0, -EINVAL or
 * -ENOMEM. */
int jitscope_next_tier_build(const struct jitscope_plan *plan, LLVMContextRef context,
                             LLVMTargetMachineRef machine, LLVMModuleRef *piece_out);

#endif
