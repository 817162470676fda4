/* A deferred function's address is that of its gate: a few bytes that jump to its code of the moment. This is
 * all of tiering that is written for a CPU, and only for x86-64. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_GATES_H
#define JITSCOPE_PGO_LLVM_TIERS_GATES_H

#include "pgo/llvm/tiers/state.h"

enum { JITSCOPE_GATE_SIZE = 32 }; /* and alignment */

bool jitscope_gates_are_supported(void);

/* Makes a gate for each deferred function. While it is closed, it passes the function to `at_closed_gate`,
 * with all arguments kept safe, and then tries again. Returns 0 or -ENOMEM. */
int jitscope_gates_create(struct jitscope_llvm_tiers *tiers,
                          void (*at_closed_gate)(struct jitscope_tier_function *));
void jitscope_gates_free(const struct jitscope_llvm_tiers *tiers);

/* Call it after changing `forward`. Other threads may be passing through. */
void jitscope_gate_update(const struct jitscope_tier_function *function);

/* Closes it again, if it leads to baseline code. It needs no lock. */
void jitscope_gate_close(struct jitscope_tier_function *function);
bool jitscope_gate_is_closed(const struct jitscope_tier_function *function);

/* Defines a declaration as a jump through the function's gate, for a name that the engine must export. */
void jitscope_gate_define(LLVMValueRef declaration, const struct jitscope_tier_function *function);

/* Calls `work` with the stack pointer at `top`. */
void jitscope_gate_change_stack(void *argument, void *(*work)(void *), void *top);

#endif
