#include "cli/jit/engine.h"

#include <errno.h>
#include <unistd.h>

#include <llvm-c/ErrorHandling.h>

#include "cli/command/messages.h"
#include "cli/jit/options.h"
#include "pgo/llvm/orc.h"

static void give_up(const char *reason) {
    _exit(jitscope_cli_fail(JITSCOPE_JIT_FAILED, "LLVM gave up: %s", reason));
}

void jitscope_jit_engine_open(struct jitscope_jit_engine *engine, const struct jitscope_llvm_log *log) {
    LLVMInstallFatalErrorHandler(give_up);
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    LLVMInitializeNativeAsmParser();
    engine->owner = jitscope_orc_create_context(&engine->context);
    jitscope_llvm_diagnostics_begin(&engine->diagnostics, engine->context, log);
}

static int create_mcjit(struct jitscope_jit_engine *engine, LLVMModuleRef module) {
    struct LLVMMCJITCompilerOptions options;
    LLVMInitializeMCJITCompilerOptions(&options, sizeof options);
    options.OptLevel = LLVMCodeGenLevelDefault;
    char *reason;
    if (!LLVMCreateMCJITCompilerForModule(&engine->mcjit, module, &options, sizeof options, &reason))
        return 0;
    jitscope_llvm_say(engine->diagnostics.log, JITSCOPE_LLVM_ERROR, "cannot create a JIT: %s", reason);
    LLVMDisposeMessage(reason);
    return -EINVAL;
}

int jitscope_jit_engine_add(struct jitscope_jit_engine *engine, bool mcjit, LLVMModuleRef module,
                            struct jitscope_agent *agent,
                            const struct jitscope_llvm_attach_options *options) {
    const struct jitscope_llvm_log *log = engine->diagnostics.log;
    int result = mcjit ? create_mcjit(engine, module) : jitscope_orc_create_jit(log, &engine->orc);
    if (result < 0)
        return result;
    if (mcjit)
        return jitscope_llvm_attach_mcjit(agent, engine->mcjit, options, &engine->attachment);
    result = jitscope_llvm_attach_lljit(agent, engine->orc, options, &engine->attachment);
    return result < 0 ? result : jitscope_orc_add_module(engine->orc, module, engine->owner, log);
}

static int look_up_in_mcjit(const struct jitscope_jit_engine *engine, const char *name,
                            uint64_t *address_out) {
    *address_out = LLVMGetGlobalValueAddress(engine->mcjit, name);
    char *reason;
    if (!LLVMExecutionEngineGetErrMsg(engine->mcjit, &reason))
        return 0;
    jitscope_llvm_say(engine->diagnostics.log, JITSCOPE_LLVM_ERROR, "cannot link: %s", reason);
    LLVMDisposeMessage(reason);
    return -EINVAL;
}

int jitscope_jit_engine_look_up(struct jitscope_jit_engine *engine, const char *name, uint64_t *address_out) {
    int result = engine->mcjit
                     ? look_up_in_mcjit(engine, name, address_out)
                     : jitscope_orc_look_up(engine->orc, name, engine->diagnostics.log, address_out);
    return engine->diagnostics.failed ? -EINVAL : result;
}
