#ifndef JITSCOPE_CLI_JIT_LOG_H
#define JITSCOPE_CLI_JIT_LOG_H

#include <errno.h>

#include <jitscope/llvm.h>

/* A log that prints to stderr. */
struct jitscope_llvm_log jitscope_jit_log(bool with_remarks);

/* Prints as that log does. LLVM's text may have several lines. */
__attribute__((format(printf, 2, 3))) void jitscope_jit_say(enum jitscope_llvm_severity severity,
                                                            const char *format, ...);

/* Prints an error and yields -EINVAL, so that a failure is one statement. */
#define JITSCOPE_JIT_FAIL(...) (jitscope_jit_say(JITSCOPE_LLVM_ERROR, __VA_ARGS__), -EINVAL)

#endif
