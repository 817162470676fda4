/* Passes that LLVM-C cannot run, or can only at a price. */
#ifndef JITSCOPE_PGO_LLVM_CXX_PASSES_H
#define JITSCOPE_PGO_LLVM_CXX_PASSES_H

#include <llvm-c/TargetMachine.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Runs pgo-instr-use with an indexed profile. LLVM-C could name the file only in a process-wide option. */
void jitscope_cxx_use_profile(LLVMModuleRef module, LLVMTargetMachineRef machine, const char *path);

/* The same for the loader of sample profiles, and the promotion of indirect calls that goes with it. */
void jitscope_cxx_use_samples(LLVMModuleRef module, LLVMTargetMachineRef machine, const char *path);

/* The cheap passes of the first tier, for one function at a time. LLVM-C would set up every analysis anew for
 * each function, which takes longer than the passes do. */
struct jitscope_cxx_simplifier;

struct jitscope_cxx_simplifier *jitscope_cxx_simplifier_create(void);
void jitscope_cxx_simplifier_destroy(struct jitscope_cxx_simplifier *simplifier);

/* Puts variables in registers and tidies the control flow. */
void jitscope_cxx_simplify(struct jitscope_cxx_simplifier *simplifier, LLVMValueRef function);

/* Marks tail calls, which a program may need to stay within its stack, and splits critical edges. */
void jitscope_cxx_finish(struct jitscope_cxx_simplifier *simplifier, LLVMValueRef function);

#ifdef __cplusplus
}
#endif

#endif
