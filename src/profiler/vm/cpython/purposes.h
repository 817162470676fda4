/* What CPython's own functions are for. */
#ifndef JITSCOPE_PROFILER_VM_CPYTHON_PURPOSES_H
#define JITSCOPE_PROFILER_VM_CPYTHON_PURPOSES_H

#include "profiler/vm/rules.h"

/* A pattern for the folder of the standard library. */
#define JITSCOPE_CPYTHON_STANDARD "*/lib?(64)/python3.+([0-9])?(t)/"

/* The methods that `dataclasses` and `namedtuple` compile from text, so that their file is "<string>". */
#define JITSCOPE_CPYTHON_GENERATED "@(__create_fn__*|<lambda>)"

extern const struct jitscope_vm_rule jitscope_cpython_purposes[];

#endif
