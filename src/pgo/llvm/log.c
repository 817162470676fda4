#include "pgo/llvm/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <llvm-c/Analysis.h>

void jitscope_llvm_say(const struct jitscope_llvm_log *log, enum jitscope_llvm_severity severity,
                       const char *format, ...) {
    if (!log || !log->message)
        return;
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        log->message(log->context, severity, "out of memory");
        return;
    }
    while (length > 0 && text[length - 1] == '\n')
        text[--length] = 0;
    log->message(log->context, severity, text);
    free(text);
}

int jitscope_llvm_check(const struct jitscope_llvm_log *log, LLVMErrorRef error, const char *action) {
    if (!error)
        return 0;
    char *reason = LLVMGetErrorMessage(error);
    jitscope_llvm_say(log, JITSCOPE_LLVM_ERROR, "cannot %s: %s", action, reason);
    LLVMDisposeErrorMessage(reason);
    return -EINVAL;
}

int jitscope_llvm_verify(const struct jitscope_llvm_log *log, LLVMModuleRef module, const char *what) {
    char *reason = NULL;
    int result = 0;
    if (LLVMVerifyModule(module, LLVMReturnStatusAction, &reason))
        result = JITSCOPE_LLVM_FAIL(log, -EINVAL, "%s is not valid IR: %s", what, reason);
    LLVMDisposeMessage(reason);
    return result;
}

static void pass_on(LLVMDiagnosticInfoRef diagnostic, void *context) {
    struct jitscope_llvm_diagnostics *diagnostics = context;
    LLVMDiagnosticSeverity severity = LLVMGetDiagInfoSeverity(diagnostic);
    if (severity != LLVMDSError && severity != LLVMDSWarning)
        return;
    diagnostics->failed |= severity == LLVMDSError;
    char *text = LLVMGetDiagInfoDescription(diagnostic);
    jitscope_llvm_say(diagnostics->log, severity == LLVMDSError ? JITSCOPE_LLVM_ERROR : JITSCOPE_LLVM_WARNING,
                      "%s", text);
    LLVMDisposeMessage(text);
}

void jitscope_llvm_diagnostics_begin(struct jitscope_llvm_diagnostics *diagnostics, LLVMContextRef context,
                                     const struct jitscope_llvm_log *log) {
    *diagnostics = (struct jitscope_llvm_diagnostics){
        .log = log,
        .context = context,
        .old_handler = LLVMContextGetDiagnosticHandler(context),
        .old_context = LLVMContextGetDiagnosticContext(context),
    };
    LLVMContextSetDiagnosticHandler(context, pass_on, diagnostics);
}

int jitscope_llvm_diagnostics_end(struct jitscope_llvm_diagnostics *diagnostics) {
    LLVMContextSetDiagnosticHandler(diagnostics->context, diagnostics->old_handler, diagnostics->old_context);
    return diagnostics->failed ? -EINVAL : 0;
}
