#ifndef JITSCOPE_CLI_JIT_LOAD_H
#define JITSCOPE_CLI_JIT_LOAD_H

#include <jitscope/llvm.h>
#include <llvm-c/Core.h>

/* Reads bitcode or text, and checks that it is a valid program for this machine. */
int jitscope_jit_load(const char *path, LLVMContextRef context, LLVMModuleRef *module_out);

#endif
