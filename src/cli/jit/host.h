/* What a linker and the C library's start-up code would do for a program. */
#ifndef JITSCOPE_CLI_JIT_HOST_H
#define JITSCOPE_CLI_JIT_HOST_H

#include <jitscope/llvm.h>
#include <llvm-c/Core.h>

/* Tables of functions in the order in which to call them, each ending with NULL. */
#define JITSCOPE_JIT_CONSTRUCTORS "jitscope.constructors"
#define JITSCOPE_JIT_DESTRUCTORS "jitscope.destructors"

/* Supplies what no engine could look up by name. */
void jitscope_jit_bind_to_host(LLVMModuleRef module);

/* Turns the lists of constructors and destructors into those tables, which every engine treats alike. */
void jitscope_jit_list_constructors(LLVMModuleRef module);

bool jitscope_jit_lacks_imports(LLVMModuleRef module);

/* Names every symbol that is needed and missing. Returns 0 or -ENOENT. */
int jitscope_jit_check_imports(LLVMModuleRef module);

#endif
