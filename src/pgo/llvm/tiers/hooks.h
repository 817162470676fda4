/* What first-tier code calls. It may be in a signal handler, so these take no lock, and they keep errno. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_HOOKS_H
#define JITSCOPE_PGO_LLVM_TIERS_HOOKS_H

#include "pgo/llvm/tiers/state.h"

/* Code calls a hook when these bits of a count are 0, which is several times before it gets hot. */
uint64_t jitscope_hooks_mask(const struct jitscope_llvm_tiers *tiers);

/* Says that a function is being used. The session's thread sleeps until one is. */
void jitscope_hook_tick(const struct jitscope_tier_function *function);

/* The same for a loop. Gives the code in which the call is to carry on, or 0. */
uintptr_t jitscope_hook_poll(struct jitscope_tier_loop *loop);

void jitscope_hook_record(struct jitscope_tier_site *site, uint64_t value);

#endif
