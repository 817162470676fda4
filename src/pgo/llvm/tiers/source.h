/* The IR that a module's tiers are made from. It is kept as bitcode, and opened only while it is needed, in a
 * context of its own; a function's body is read when that is. The caller holds the session's lock. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_SOURCE_H
#define JITSCOPE_PGO_LLVM_TIERS_SOURCE_H

#include "pgo/llvm/tiers/state.h"

/* Returns 0 or -ENOMEM. */
int jitscope_source_keep(struct jitscope_llvm_tiers *tiers, LLVMModuleRef module);

/* Opens the source, and gives a function's settled body. Returns 0, -EINVAL or -ENOMEM. */
int jitscope_source_body(struct jitscope_tier_function *function, LLVMValueRef *body_out);

/* Closes it, unless that would cost more than it saves. */
void jitscope_source_rest(struct jitscope_llvm_tiers *tiers);

void jitscope_source_free(struct jitscope_llvm_tiers *tiers);

#endif
