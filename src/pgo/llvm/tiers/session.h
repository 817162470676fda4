/* Sessions, and what the process has of them. Most of this is in <jitscope/llvm.h>. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_SESSION_H
#define JITSCOPE_PGO_LLVM_TIERS_SESSION_H

#include "pgo/llvm/tiers/state.h"

/* Adds a module to a session; if that is NULL, to the one that all such modules share. Returns 0 or -ENOMEM.
 */
int jitscope_session_add(struct jitscope_llvm_session *session, struct jitscope_llvm_tiers *tiers);

/* With the session's lock. */
void jitscope_session_remove(struct jitscope_llvm_tiers *tiers);

#endif
