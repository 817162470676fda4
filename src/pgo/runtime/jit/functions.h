/* Registering functions, and their counters. */
#ifndef JITSCOPE_PGO_RUNTIME_JIT_FUNCTIONS_H
#define JITSCOPE_PGO_RUNTIME_JIT_FUNCTIONS_H

#include "pgo/runtime/jit/state.h"

/* Frees a handle without telling its runtime. */
void jitscope_rt_function_free(struct jitscope_rt_function *function);

#endif
