/* What the first two tiers call. They may be in a signal handler, so these take no lock, and they keep errno.
 */
#ifndef JITSCOPE_PGO_LLVM_TIERS_HOOKS_H
#define JITSCOPE_PGO_LLVM_TIERS_HOOKS_H

#include "pgo/llvm/tiers/state.h"

/* Code calls a hook when these bits of a count are 0, which is several times before it gets hot. */
uint64_t jitscope_hooks_mask(const struct jitscope_llvm_tiers *tiers);

/* The same for the calls of baseline code. */
uint64_t jitscope_hooks_baseline_mask(const struct jitscope_tier_function *function);

/* Says that a function is being used. The session's thread sleeps until one is. */
void jitscope_hook_tick(struct jitscope_tier_function *function);

/* The same for baseline code. Its frames are many times too large, so if the stack has grown deep, this also
 * closes the function's gate, and the next call waits for better code. */
void jitscope_hook_baseline_tick(struct jitscope_tier_function *function);

/* The same for a loop in a tier. Gives the code in which the call is to carry on, or 0. */
uintptr_t jitscope_hook_poll(struct jitscope_tier_loop *loop, uint64_t tier);

void jitscope_hook_record(struct jitscope_tier_site *site, uint64_t value);

#endif
