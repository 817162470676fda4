#ifndef JITSCOPE_PGO_LLVM_TIERS_HANDLERS_H
#define JITSCOPE_PGO_LLVM_TIERS_HANDLERS_H

#include "pgo/llvm/tiers/state.h"

/* A signal can interrupt malloc, so its handler cannot wait for LLVM. If the module installs handlers, this
 * sets `may_handle_signal` for each function that could be one, and for all that those could call. Returns 0
 * or -ENOMEM. */
int jitscope_handlers_find(LLVMModuleRef module, const struct jitscope_llvm_tiers *tiers);

#endif
