/* A function as the method events of Intel's JIT Profiling API. */
#ifndef JITSCOPE_AGENT_SINKS_VTUNE_METHODS_H
#define JITSCOPE_AGENT_SINKS_VTUNE_METHODS_H

#include <jitscope/code.h>

/* Reports each range as a piece of one method, with the calls inlined into it. Returns 0, -ENOMEM or -EIO. */
int jitscope_vtune_method_load(const struct jitscope_code *code, unsigned *method_out);
void jitscope_vtune_method_unload(unsigned method);

#endif
