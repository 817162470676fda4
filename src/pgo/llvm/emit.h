/* The code that takes a probe's place. */
#ifndef JITSCOPE_PGO_LLVM_EMIT_H
#define JITSCOPE_PGO_LLVM_EMIT_H

#include "pgo/llvm/probes.h"

/* Puts code before every probe. `functions` has an item for each record, and `flags` are those of
 * jitscope_llvm_lower(). */
void jitscope_emit_probes(LLVMModuleRef module, const struct jitscope_probes *probes,
                          struct jitscope_rt_function *const *functions, uint64_t flags);

#endif
