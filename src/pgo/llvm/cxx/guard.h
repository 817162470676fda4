/* Cutting a compilation short, by choice or because LLVM cannot go on. */
#ifndef JITSCOPE_PGO_LLVM_CXX_GUARD_H
#define JITSCOPE_PGO_LLVM_CXX_GUARD_H

#include <stdbool.h>

#include <jitscope/llvm.h>

#ifdef __cplusplus
extern "C" {
#endif

struct jitscope_cxx_guard {
    void (*work)(void *context);
    bool (*should_run_pass)(void *context); /* asked before each optional pass, which is skipped if not */
    void *context;
    char failure[256];
};

/* Does the work, which uses only this LLVMContext and holds no lock while it is in LLVM. Returns false, with
 * the failure filled in, if LLVM gave up or memory ran out. The context is then in no state to be freed. */
bool jitscope_cxx_guard_run(struct jitscope_cxx_guard *guard, LLVMContextRef context);

#ifdef __cplusplus
}
#endif

#endif
