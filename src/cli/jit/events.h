#ifndef JITSCOPE_CLI_JIT_EVENTS_H
#define JITSCOPE_CLI_JIT_EVENTS_H

#include <jitscope/jitscope.h>

/* From now on, prints the agent's modules, sections, methods and unloads to stderr. Returns 0 or -ENOMEM. */
int jitscope_jit_print_events(struct jitscope_agent *agent);

#endif
