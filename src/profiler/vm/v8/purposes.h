/* What V8's and node's own functions are for. */
#ifndef JITSCOPE_PROFILER_VM_V8_PURPOSES_H
#define JITSCOPE_PROFILER_VM_V8_PURPOSES_H

#include "profiler/vm/rules.h"

/* Its scripts, and Deno's. */
#define JITSCOPE_V8_LIBRARY "@(node|ext):*"

/* The name of a regular expression's code, also once its pattern is hidden. */
#define JITSCOPE_V8_PATTERN "RegExp[ :.]*"

extern const struct jitscope_vm_rule jitscope_v8_purposes[];

#endif
