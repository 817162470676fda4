/* An LLJIT for this process, the same in every release of LLVM. */
#include <llvm-c/OrcEE.h>

#include "pgo/llvm/ir.h"
#include "pgo/llvm/log.h"

static void report_session_error(void *log, LLVMErrorRef error) {
    jitscope_llvm_check(log, error, "link");
}

#if LLVM_VERSION_MAJOR < 18
static LLVMOrcObjectLayerRef create_runtime_dyld(void *context, LLVMOrcExecutionSessionRef session,
                                                 const char *triple) {
    (void)context, (void)triple;
    return LLVMOrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManager(session);
}
#endif

int jitscope_llvm_create_lljit(const struct jitscope_llvm_log *log, LLVMOrcLLJITRef *jit_out) {
    LLVMOrcLLJITRef jit;
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
#if LLVM_VERSION_MAJOR < 18
    /* JITLink, which LLVM 17 would choose, cannot be followed there. */
    LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(builder, create_runtime_dyld, NULL);
#endif
    int result = jitscope_llvm_check(log, LLVMOrcCreateLLJIT(&jit, builder), "create a JIT");
    if (result < 0)
        return result;
    LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(jit), report_session_error,
                                            (void *)log);

    LLVMOrcDefinitionGeneratorRef process;
    LLVMErrorRef error = LLVMOrcCreateDynamicLibrarySearchGeneratorForProcess(
        &process, LLVMOrcLLJITGetGlobalPrefix(jit), NULL, NULL);
    result = jitscope_llvm_check(log, error, "search the process's symbols");
    if (result < 0) {
        jitscope_llvm_check(log, LLVMOrcDisposeLLJIT(jit), "close the JIT");
        return result;
    }
    LLVMOrcJITDylibAddGenerator(LLVMOrcLLJITGetMainJITDylib(jit), process);
    *jit_out = jit;
    return 0;
}
