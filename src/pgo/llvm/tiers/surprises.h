/* How optimised code shows that the program has changed its habits, and lets go of a call that would
 * otherwise stay in it for ever. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_SURPRISES_H
#define JITSCOPE_PGO_LLVM_TIERS_SURPRISES_H

#include "pgo/llvm/tiers/counts.h"
#include "pgo/llvm/tiers/unit.h"

/* If the version's calls are long, chooses its `exit_loop` and gives a marker at which to leave; otherwise
 * NULL. */
LLVMValueRef jitscope_surprises_choose_exit(LLVMValueRef body, struct jitscope_version *version,
                                            const struct jitscope_block_counts *blocks);

void jitscope_surprises_add_exit(LLVMValueRef marker, const struct jitscope_version *version);

/* After optimisation, where it disturbs nothing: counts the edges that were all but never taken. Returns
 * whether there is one. */
bool jitscope_surprises_add_counters(LLVMValueRef body, struct jitscope_tier_unit *unit);

#endif
