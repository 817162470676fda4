/* Value sites under an operating system: each thread counts in cells of its own (values.h). */
#ifndef JITSCOPE_PGO_RUNTIME_MODULE_COUNTS_THREADED_H
#define JITSCOPE_PGO_RUNTIME_MODULE_COUNTS_THREADED_H

#include "pgo/runtime/store.h"

/* The module's values. Process-wide, because instrumented code passes no context, and may run before any
 * constructor has. */
extern struct jitscope_cell_store jitscope_module_store;

#endif
