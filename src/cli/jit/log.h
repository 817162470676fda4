#ifndef JITSCOPE_CLI_JIT_LOG_H
#define JITSCOPE_CLI_JIT_LOG_H

#include <jitscope/llvm.h>

/* A log that prints to stderr. */
struct jitscope_llvm_log jitscope_jit_log(bool with_remarks);

#endif
