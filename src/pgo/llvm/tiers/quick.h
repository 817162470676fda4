/* Making the first two tiers. The caller holds the session's lock. Each returns 0, -EINVAL or -ENOMEM. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_QUICK_H
#define JITSCOPE_PGO_LLVM_TIERS_QUICK_H

#include "pgo/llvm/tiers/unit.h"

/* Compiles and loads a unit's versions, here and now. */
int jitscope_quick_compile(struct jitscope_tier_unit *unit);

/* Gives bitcode that only needs generating, for which no lock is needed. */
int jitscope_quick_prepare(const struct jitscope_tier_unit *unit, LLVMMemoryBufferRef *bitcode_out);

#endif
