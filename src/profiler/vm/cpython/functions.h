/* The bodies of one process's code objects, by identity. */
#ifndef JITSCOPE_PROFILER_VM_CPYTHON_FUNCTIONS_H
#define JITSCOPE_PROFILER_VM_CPYTHON_FUNCTIONS_H

#include "base/table.h"
#include "profiler/vm/body.h"
#include "profiler/vm/cpython/code.h"

/* Set the first two, and zero the rest. */
struct jitscope_cpython_functions {
    const struct jitscope_cpython_layout *layout;
    const struct jitscope_vm_memory *memory;
    uint64_t code_type;
    struct jitscope_table bodies;
    size_t footprint;
};

/* Releases every body. It can then be used again. */
void jitscope_cpython_functions_clear(struct jitscope_cpython_functions *functions);

/* Does so if they take too much room. */
void jitscope_cpython_functions_trim(struct jitscope_cpython_functions *functions);

/* Takes in a run of descriptions. */
void jitscope_cpython_functions_add(struct jitscope_cpython_functions *functions, const uint64_t *words,
                                    size_t word_count);

/* Lends a body until the next trim. Code that was not described is read now, if it is still at `address`;
   otherwise this returns NULL. */
struct jitscope_vm_body *jitscope_cpython_functions_find(struct jitscope_cpython_functions *functions,
                                                         uint64_t identity, uint64_t address);

#endif
