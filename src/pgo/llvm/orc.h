/* An LLJIT for this process, the same in every release of LLVM. */
#ifndef JITSCOPE_PGO_LLVM_ORC_H
#define JITSCOPE_PGO_LLVM_ORC_H

#include <jitscope/llvm.h>

/* A context, and the handle through which ORC owns it. */
LLVMOrcThreadSafeContextRef jitscope_orc_create_context(LLVMContextRef *context_out);

/* Takes the module, whether or not it succeeds. */
int jitscope_orc_add_module(LLVMOrcLLJITRef jit, LLVMModuleRef module, LLVMOrcThreadSafeContextRef owner,
                            const struct jitscope_llvm_log *log);

/* Compiles and links as much as it takes. */
int jitscope_orc_look_up(LLVMOrcLLJITRef jit, const char *name, const struct jitscope_llvm_log *log,
                         uint64_t *address_out);

#endif
