/* Steps, and the thread that takes them. Most of this is in <jitscope/llvm.h>. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_STEPPING_H
#define JITSCOPE_PGO_LLVM_TIERS_STEPPING_H

#include "pgo/llvm/tiers/state.h"

/* In a forked child, with the session's locks free. */
void jitscope_stepping_after_fork(struct jitscope_llvm_session *session);

#endif
