/* Telling the optimiser what a member of a plan has counted. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_WEIGHTS_H
#define JITSCOPE_PGO_LLVM_TIERS_WEIGHTS_H

#include "pgo/llvm/tiers/counts.h"
#include "pgo/llvm/tiers/plan.h"

/* Weighs branches and selects, and notes the usual sizes of copies. Returns 0 or -ENOMEM. */
int jitscope_weights_apply(LLVMValueRef body, const struct jitscope_member *member,
                           const struct jitscope_block_counts *blocks);

/* Then promotes indirect calls, which adds blocks. `log` gets a remark for each that ran. Returns 0 or
 * -ENOMEM. */
int jitscope_weights_promote(LLVMValueRef body, const struct jitscope_member *member,
                             const struct jitscope_plan *plan, const struct jitscope_llvm_log *log);

#endif
