/* The thread that steps a session. Starting and stopping it are in <jitscope/llvm.h>. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_BACKGROUND_H
#define JITSCOPE_PGO_LLVM_TIERS_BACKGROUND_H

#include "pgo/llvm/tiers/state.h"

/* In a forked child, with the session's locks free. */
void jitscope_background_after_fork(struct jitscope_llvm_session *session);

#endif
