/* Finding what must stay in the engine's module, for good: functions that no other tier could stand in for,
 * and initializers that mention what only that module has. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_PINS_H
#define JITSCOPE_PGO_LLVM_TIERS_PINS_H

#include "base/table.h"
#include "pgo/llvm/ir.h"

/* Each adds to a table from a global to the reason, a phrase that starts with "it". Each returns 0 or
 * -ENOMEM. */

/* Assembly, and the globals that it names. */
int jitscope_pins_find_assembly(LLVMModuleRef module, struct jitscope_table *pins);

/* All else, after rewriting the uses of thread-local variables. */
int jitscope_pins_find(LLVMModuleRef module, struct jitscope_table *pins);

/* The functions that have stack maps, patch points or a garbage collector. */
int jitscope_pins_find_stack_maps(LLVMModuleRef module, struct jitscope_table *pins);

#endif
