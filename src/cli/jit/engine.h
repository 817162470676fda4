/* ORC or MCJIT, with one module. It lasts until the process ends, as the program's other threads may. */
#ifndef JITSCOPE_CLI_JIT_ENGINE_H
#define JITSCOPE_CLI_JIT_ENGINE_H

#include <jitscope/llvm.h>
#include <llvm-c/Core.h>

struct jitscope_jit_engine {
    LLVMContextRef context;
    LLVMOrcThreadSafeContextRef owner;
    const struct jitscope_llvm_log *log;
    bool has_failed; /* LLVM tells of some errors only through the context */
    LLVMOrcLLJITRef orc;
    LLVMExecutionEngineRef mcjit;
    struct jitscope_llvm_attachment *attachment;
};

/* Ends the process for an error that LLVM cannot go on from. */
void jitscope_jit_give_up(const char *reason);

/* Makes the context. The log is kept. */
void jitscope_jit_engine_open(struct jitscope_jit_engine *engine, const struct jitscope_llvm_log *log);

/* Takes the module. */
int jitscope_jit_engine_add(struct jitscope_jit_engine *engine, bool mcjit, LLVMModuleRef module,
                            struct jitscope_agent *agent, const struct jitscope_llvm_attach_options *options);

int jitscope_jit_engine_look_up(struct jitscope_jit_engine *engine, const char *name, uint64_t *address_out);

#endif
