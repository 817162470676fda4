/* Compiling first-tier code, on the calling thread and with the session's lock. Instructions are chosen as at
 * -O0 but registers as at -O1: code from -O0 alone is four times slower, and its frames can be thirty times
 * larger, which overflows stacks that the program's own build would not. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_QUICK_H
#define JITSCOPE_PGO_LLVM_TIERS_QUICK_H

#include "pgo/llvm/tiers/state.h"

/* Each returns 0, -EINVAL or -ENOMEM. */

/* Makes the session's machine for it, if there is none yet. */
int jitscope_quick_open(struct jitscope_llvm_tiers *tiers);

/* Gives deferred functions of one module their first code, and opens their gates. */
int jitscope_quick_compile(struct jitscope_tier_function *const *functions, size_t count);

/* Gives a loop its `counting_resume`. */
int jitscope_quick_compile_resume(struct jitscope_tier_loop *loop);

#endif
