/* Lowering in two steps, for a caller that wants to find each function's counters. */
#ifndef JITSCOPE_PGO_LLVM_LOWER_H
#define JITSCOPE_PGO_LLVM_LOWER_H

#include "pgo/llvm/probes.h"

/* jitscope_llvm_lower(), after a scan, into a runtime that is known to fit. */
int jitscope_llvm_lower_scanned(LLVMModuleRef module, const struct jitscope_probes *probes,
                                struct jitscope_rt *runtime, uint64_t flags,
                                const struct jitscope_llvm_log *log,
                                struct jitscope_llvm_lowered **lowered_out);

const struct jitscope_rt_function *jitscope_llvm_lowered_function(const struct jitscope_llvm_lowered *lowered,
                                                                  size_t record);

#endif
