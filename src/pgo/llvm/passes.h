#ifndef JITSCOPE_PGO_LLVM_PASSES_H
#define JITSCOPE_PGO_LLVM_PASSES_H

#include <jitscope/llvm.h>
#include <llvm-c/TargetMachine.h>

/* IR that was written by hand often says nothing of its machine. This fills in what is missing. */
void jitscope_passes_describe_machine(LLVMModuleRef module, LLVMTargetMachineRef machine);

/* jitscope_llvm_optimize(), for a caller that has a machine already. */
int jitscope_passes_run(LLVMModuleRef module, const char *passes, LLVMTargetMachineRef machine,
                        const struct jitscope_llvm_log *log);

#endif
