/* Steps: looking at a session's modules, and recompiling what they need. The host's are in <jitscope/llvm.h>.
 */
#ifndef JITSCOPE_PGO_LLVM_TIERS_STEPPING_H
#define JITSCOPE_PGO_LLVM_TIERS_STEPPING_H

#include "pgo/llvm/tiers/state.h"

/* With the session's lock: whether the background thread is to step the module. */
bool jitscope_stepping_is_started(const struct jitscope_llvm_tiers *tiers);

/* Looks afresh at those modules, and compiles the one most urgent batch. Returns whether it switched
 * anything, and says whether any optimised code is watched for surprises. */
bool jitscope_stepping_take_one(struct jitscope_llvm_session *session, bool *is_watching_out);

#endif
