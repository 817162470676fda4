/* Moving deferred counts (emit.h) across branches, to where they cost less and add up to the same. */
#ifndef JITSCOPE_PGO_LLVM_COUNT_MOTION_H
#define JITSCOPE_PGO_LLVM_COUNT_MOTION_H

#include "pgo/llvm/emit.h"

/* Whether what follows an instruction may run more or less often than it does. The instructions between two
 * such are a *run*. */
bool jitscope_counts_run_ends_at(LLVMValueRef instruction);

/* A count in either arm keeps `c ? left(node) : right(node)` a branch, and often one that is hard to predict.
 * This moves it above the branch, where it adds the condition in place of 1. */
void jitscope_counts_hoist(const struct jitscope_emitter *emitter, LLVMValueRef function);

/* Copies the counts before a branch into both its arms, if one of those has an increment to share. */
void jitscope_counts_sink(const struct jitscope_emitter *emitter, LLVMValueRef function);

#endif
