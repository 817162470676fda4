#ifndef JITSCOPE_PGO_LLVM_TIERS_ROLES_H
#define JITSCOPE_PGO_LLVM_TIERS_ROLES_H

#include "pgo/llvm/tiers/state.h"

/* Gives each global of a module a symbol and a role, and each function with a body a record, after rewriting
 * the uses that tiers could not share. Returns 0 or -ENOMEM. */
int jitscope_roles_assign(LLVMModuleRef module, struct jitscope_llvm_tiers *tiers);

#endif
