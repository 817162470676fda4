#include "cli/jit/engine.h"

#include <errno.h>
#include <unistd.h>

#include <llvm-c/ErrorHandling.h>
#include <llvm/Config/llvm-config.h>

#include "cli/command/messages.h"
#include "cli/jit/log.h"
#include "cli/jit/options.h"

void jitscope_jit_give_up(const char *reason) {
    _exit(jitscope_cli_fail(JITSCOPE_JIT_FAILED, "LLVM gave up: %s", reason));
}

/* Without a handler, a context ends the process at its first error. */
static void print_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *context) {
    struct jitscope_jit_engine *engine = context;
    LLVMDiagnosticSeverity severity = LLVMGetDiagInfoSeverity(diagnostic);
    if (severity != LLVMDSError && severity != LLVMDSWarning)
        return;
    engine->has_failed |= severity == LLVMDSError;
    char *text = LLVMGetDiagInfoDescription(diagnostic);
    jitscope_jit_say(severity == LLVMDSError ? JITSCOPE_LLVM_ERROR : JITSCOPE_LLVM_WARNING, "%s", text);
    LLVMDisposeMessage(text);
}

static int check(LLVMErrorRef error, const char *action) {
    if (!error)
        return 0;
    char *reason = LLVMGetErrorMessage(error);
    jitscope_jit_say(JITSCOPE_LLVM_ERROR, "cannot %s: %s", action, reason);
    LLVMDisposeErrorMessage(reason);
    return -EINVAL;
}

void jitscope_jit_engine_open(struct jitscope_jit_engine *engine, const struct jitscope_llvm_log *log) {
    LLVMInstallFatalErrorHandler(jitscope_jit_give_up);
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    LLVMInitializeNativeAsmParser();
#if LLVM_VERSION_MAJOR < 21
    engine->owner = LLVMOrcCreateNewThreadSafeContext();
    engine->context = LLVMOrcThreadSafeContextGetContext(engine->owner);
#else
    engine->context = LLVMContextCreate();
    engine->owner = LLVMOrcCreateNewThreadSafeContextFromLLVMContext(engine->context);
#endif
    engine->log = log;
    LLVMContextSetDiagnosticHandler(engine->context, print_diagnostic, engine);
}

static int create_mcjit(struct jitscope_jit_engine *engine, LLVMModuleRef module) {
    struct LLVMMCJITCompilerOptions options;
    LLVMInitializeMCJITCompilerOptions(&options, sizeof options);
    options.OptLevel = LLVMCodeGenLevelDefault;
    char *reason;
    if (!LLVMCreateMCJITCompilerForModule(&engine->mcjit, module, &options, sizeof options, &reason))
        return 0;
    jitscope_jit_say(JITSCOPE_LLVM_ERROR, "cannot create a JIT: %s", reason);
    LLVMDisposeMessage(reason);
    return -EINVAL;
}

int jitscope_jit_engine_add(struct jitscope_jit_engine *engine, bool mcjit, LLVMModuleRef module,
                            struct jitscope_agent *agent,
                            const struct jitscope_llvm_attach_options *options) {
    int result = mcjit ? create_mcjit(engine, module) : jitscope_llvm_create_lljit(engine->log, &engine->orc);
    if (result < 0)
        return result;
    if (mcjit)
        return jitscope_llvm_attach_mcjit(agent, engine->mcjit, options, &engine->attachment);
    result = jitscope_llvm_attach_lljit(agent, engine->orc, options, &engine->attachment);
    if (result < 0)
        return result;
    return check(LLVMOrcLLJITAddLLVMIRModule(engine->orc, LLVMOrcLLJITGetMainJITDylib(engine->orc),
                                             LLVMOrcCreateNewThreadSafeModule(module, engine->owner)),
                 "add the module to the JIT");
}

static int look_up_in_mcjit(const struct jitscope_jit_engine *engine, const char *name,
                            uint64_t *address_out) {
    *address_out = LLVMGetGlobalValueAddress(engine->mcjit, name);
    char *reason;
    if (!LLVMExecutionEngineGetErrMsg(engine->mcjit, &reason))
        return 0;
    jitscope_jit_say(JITSCOPE_LLVM_ERROR, "cannot link: %s", reason);
    LLVMDisposeMessage(reason);
    return -EINVAL;
}

int jitscope_jit_engine_look_up(struct jitscope_jit_engine *engine, const char *name, uint64_t *address_out) {
    int result = engine->mcjit
                     ? look_up_in_mcjit(engine, name, address_out)
                     : check(LLVMOrcLLJITLookup(engine->orc, address_out, name), "compile the module");
    return engine->has_failed ? -EINVAL : result;
}
