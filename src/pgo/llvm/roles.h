#ifndef JITSCOPE_PGO_LLVM_ROLES_H
#define JITSCOPE_PGO_LLVM_ROLES_H

#include "pgo/llvm/program.h"

/* Gives each global of a module its role, after rewriting the uses that a later tier could not share. A
 * function that gets no role is copied into every tier that calls it. Returns 0 or -ENOMEM. */
int jitscope_roles_assign(LLVMModuleRef module, struct jitscope_program *program);

#endif
