/* The state of a collector that speaks in methods, and the lock around it. */
#ifndef JITSCOPE_COLLECTOR_HOST_H
#define JITSCOPE_COLLECTOR_HOST_H

#include "collector/methods.h"

/* libjitscope looks for this, so that its sinks never report to a collector. */
extern const bool jitscope_is_collector;

/* Opens the agent on first use. NULL if that failed, which every libjitscope function refuses harmlessly. */
struct jitscope_agent *jitscope_host_agent(void);

/* Takes the lock. Leaving puts back errno and the thread's cancellation state. */
struct jitscope_methods *jitscope_host_enter(void);
void jitscope_host_leave(void);

#endif
