/* What to recompile, and when. The caller holds the session's lock. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_POLICY_H
#define JITSCOPE_PGO_LLVM_TIERS_POLICY_H

#include "pgo/llvm/tiers/unit.h"

/* Takes note of what a module's functions have counted since the last time. */
void jitscope_policy_observe(struct jitscope_llvm_tiers *tiers);

/* Sends code that no longer fits back to counting. Returns whether any code is left that might not. */
bool jitscope_policy_watch(struct jitscope_llvm_tiers *tiers);

/* How urgent the module's most urgent recompilation is, as last observed; 0 if it needs none. */
double jitscope_policy_urgency(const struct jitscope_llvm_tiers *tiers);

/* Makes a unit of the versions that are most urgent, and marks them as tried. NULL when memory runs out. */
struct jitscope_tier_unit *jitscope_policy_order(struct jitscope_llvm_tiers *tiers);

/* Takes those marks away again, for a unit that was abandoned. */
void jitscope_policy_take_back(const struct jitscope_tier_unit *unit);

#endif
