/* What CPython's own functions are for. */
#ifndef JITSCOPE_PROFILER_VM_CPYTHON_PURPOSES_H
#define JITSCOPE_PROFILER_VM_CPYTHON_PURPOSES_H

#include "profiler/vm/rules.h"

/* A pattern for the folder of the standard library. */
#define JITSCOPE_CPYTHON_STANDARD "*/lib?(64)/python3.+([0-9])?(t)/"

/* The names of the methods that `dataclasses` generates. */
#define JITSCOPE_CPYTHON_DATACLASS "__create_fn__*"

extern const struct jitscope_vm_rule jitscope_cpython_purposes[];

#endif
