#ifndef JITSCOPE_PGO_LLVM_SURVEY_H
#define JITSCOPE_PGO_LLVM_SURVEY_H

#include "pgo/llvm/program.h"

/* Gives each global of a module its role, after rewriting the uses that a later tier could not share. A
 * function that gets no role is copied into every tier that calls it. Returns 0 or -ENOMEM. */
int jitscope_survey_module(LLVMModuleRef module, struct jitscope_program *program);

#endif
