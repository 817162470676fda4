#ifndef JITSCOPE_PGO_LLVM_TIERS_RECOMPILE_H
#define JITSCOPE_PGO_LLVM_TIERS_RECOMPILE_H

#include "pgo/llvm/tiers/state.h"

/* Recompiles what is most urgent in a module, and switches over. Call it with the session's `step_lock`,
 * `busy_lock` and `lock`; the last is let go while LLVM works. Returns how many functions and loops were
 * switched, -EINVAL or -ENOMEM. */
int jitscope_recompile(struct jitscope_llvm_tiers *tiers);

/* With the session's lock: makes any recompilation of the module end soon, with no effect. */
void jitscope_recompile_abandon(const struct jitscope_llvm_tiers *tiers);

/* The same, and waits until it has. */
void jitscope_recompile_cancel(const struct jitscope_llvm_tiers *tiers);

/* In a forked child, which lacks the thread that was recompiling. Its memory is left as it is. */
void jitscope_recompile_forget(struct jitscope_llvm_session *session);

#endif
