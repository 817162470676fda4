/* The code by which the first tier hands over to a later one. */
#ifndef JITSCOPE_PGO_LLVM_TIER_UP_H
#define JITSCOPE_PGO_LLVM_TIER_UP_H

#include "pgo/llvm/program.h"

/* Makes a counted function check at its entry, and in place of each of its markers. Returns 0 or -ENOMEM. */
int jitscope_tier_up_add_checks(LLVMValueRef body, struct jitscope_program_function *function,
                                struct jitscope_program *program);

#endif
