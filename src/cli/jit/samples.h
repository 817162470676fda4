/* --profile-use with a sample profile, in any of its formats. */
#ifndef JITSCOPE_CLI_JIT_SAMPLES_H
#define JITSCOPE_CLI_JIT_SAMPLES_H

#include <stdbool.h>

#include <jitscope/llvm.h>

/* Says no for a pipe, which could not be read again. */
bool jitscope_jit_is_sample_profile(const char *path);

/* Tells the log, or prints, why it fails. */
int jitscope_jit_apply_samples(LLVMModuleRef module, const char *path, const struct jitscope_llvm_log *log);

#endif
