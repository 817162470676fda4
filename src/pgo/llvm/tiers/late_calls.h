/* Calls to functions that a later module of the session will define. Each becomes a call through a pointer
 * that the session keeps for the name, so it is promoted and inlined as any other such call is. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_LATE_CALLS_H
#define JITSCOPE_PGO_LLVM_TIERS_LATE_CALLS_H

#include "pgo/llvm/tiers/state.h"

/* Takes the session's lock as it needs to. Returns 0 or -ENOMEM. */
int jitscope_late_calls_rewrite(LLVMModuleRef module, struct jitscope_llvm_tiers *tiers);

/* With the lock: for a module that has been bound, and for one that is going. */
void jitscope_late_calls_add_exports(const struct jitscope_llvm_tiers *tiers);
void jitscope_late_calls_remove(struct jitscope_llvm_tiers *tiers);

#endif
