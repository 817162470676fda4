/* Messages for the caller's log: ours, and LLVM's. */
#ifndef JITSCOPE_PGO_LLVM_LOG_H
#define JITSCOPE_PGO_LLVM_LOG_H

#include <jitscope/llvm.h>
#include <llvm-c/Core.h>

__attribute__((format(printf, 3, 4))) void jitscope_llvm_say(const struct jitscope_llvm_log *log,
                                                             enum jitscope_llvm_severity severity,
                                                             const char *format, ...);

/* Logs an error and yields `code`, so that a failure is one statement. */
#define JITSCOPE_LLVM_FAIL(log, code, ...) (jitscope_llvm_say(log, JITSCOPE_LLVM_ERROR, __VA_ARGS__), (code))

/* Consumes LLVM's error. Returns 0 if there was none, and otherwise logs it and returns -EINVAL. */
int jitscope_llvm_check(const struct jitscope_llvm_log *log, LLVMErrorRef error, const char *action);

/* Returns 0, or logs what the verifier says and returns -EINVAL. */
int jitscope_llvm_verify(const struct jitscope_llvm_log *log, LLVMModuleRef module, const char *what);

/* A context with no handler prints its warnings, and ends the process at its first error. */
struct jitscope_llvm_diagnostics {
    const struct jitscope_llvm_log *log;
    LLVMContextRef context;
    LLVMDiagnosticHandler old_handler;
    void *old_context;
    bool failed;
};

void jitscope_llvm_diagnostics_begin(struct jitscope_llvm_diagnostics *diagnostics, LLVMContextRef context,
                                     const struct jitscope_llvm_log *log);

/* Puts the old handler back. Returns -EINVAL if there was an error. */
int jitscope_llvm_diagnostics_end(struct jitscope_llvm_diagnostics *diagnostics);

#endif
