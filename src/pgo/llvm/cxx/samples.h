/* How a sample profile fits a module, by the reader of LLVM. That reports to the diagnostic handler. */
#ifndef JITSCOPE_PGO_LLVM_CXX_SAMPLES_H
#define JITSCOPE_PGO_LLVM_CXX_SAMPLES_H

#include <stdbool.h>

#include <llvm-c/Types.h>

#ifdef __cplusplus
extern "C" {
#endif

enum jitscope_cxx_sample_fit {
    JITSCOPE_CXX_SAMPLES_NONE,     /* the profile has no entry for the function, but may have it inlined */
    JITSCOPE_CXX_SAMPLES_NO_LINES, /* the function has no debug data */
    JITSCOPE_CXX_SAMPLES_STALE,    /* much of its entry is at lines where it has no code, or no call */
    JITSCOPE_CXX_SAMPLES_FIT,
};

/* Tells `visit` how the text profile fits each function that the module defines. Fails, with no call, if LLVM
 * cannot read the text. */
bool jitscope_cxx_match_samples(LLVMModuleRef module, const char *text, size_t size, const char *name,
                                void (*visit)(void *context, LLVMValueRef function,
                                              enum jitscope_cxx_sample_fit fit),
                                void *context);

#ifdef __cplusplus
}
#endif

#endif
