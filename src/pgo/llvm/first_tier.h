#ifndef JITSCOPE_PGO_LLVM_FIRST_TIER_H
#define JITSCOPE_PGO_LLVM_FIRST_TIER_H

#include "pgo/llvm/program.h"

/* Fills in a zeroed program from a module, and turns the module into its first tier. */
int jitscope_first_tier_build(LLVMModuleRef module, const char *passes, const struct jitscope_llvm_log *log,
                              struct jitscope_program *program);

#endif
