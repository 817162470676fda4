/* Making floating-point results the same in every tier.
 *
 * Fast-math flags and `llvm.fmuladd` leave the result to the optimiser, which decides by what is inlined,
 * what is constant and where the counters are. All of that differs between tiers, so the choices are made
 * here. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_ROUNDING_H
#define JITSCOPE_PGO_LLVM_TIERS_ROUNDING_H

#include <jitscope/llvm.h>

/* Leaves no choice in the module but whether to fuse each `llvm.fmuladd` whose function has an open target.
 * Returns 0, -EINVAL or -ENOMEM. */
int jitscope_rounding_settle(LLVMModuleRef module, const struct jitscope_llvm_log *log);

/* Makes that choice for one function. */
void jitscope_rounding_choose(LLVMValueRef function, bool fuses);

/* Keeps that choice from the optimiser, so that it is the engine's. */
void jitscope_rounding_leave_to_engine(LLVMModuleRef module);

/* For optimised code: an engine can be told to fuse any product with a sum, and this stops it. */
void jitscope_rounding_fence_products(LLVMModuleRef module);

#endif
