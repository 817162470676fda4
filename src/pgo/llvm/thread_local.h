#ifndef JITSCOPE_PGO_LLVM_THREAD_LOCAL_H
#define JITSCOPE_PGO_LLVM_THREAD_LOCAL_H

#include <llvm-c/Core.h>

/* Makes instructions get a thread-local variable's address from a new function, and leaves the builder in
 * that function for the caller to fill in. Uses in phis, and in constants other than addresses, stay as they
 * are. */
void jitscope_thread_local_redirect(LLVMBuilderRef builder, LLVMValueRef variable);

#endif
