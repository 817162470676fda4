/* The names of call targets.
 *
 * Sites record addresses, which are named when they are read. A JIT reuses addresses, so when one loses its
 * name, the cells that counted it are given the name's hash as their value. They then match no further call.
 */
#ifndef JITSCOPE_PGO_RUNTIME_JIT_TARGETS_H
#define JITSCOPE_PGO_RUNTIME_JIT_TARGETS_H

#include "pgo/runtime/jit/state.h"

/* These need the runtime's lock. */
int jitscope_rt_address_add(struct jitscope_rt *runtime, uint64_t address, uint64_t name_hash);
void jitscope_rt_address_remove(struct jitscope_rt *runtime, uint64_t address);

#endif
