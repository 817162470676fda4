/* Collectors: libraries that are loaded into unmodified programs, to turn their calls to another profiler's
 * interface into reports to libjitscope.
 *
 *   intel_jit.c, intel_modules.c  stand in for VTune's collector
 *   opagent.c                     stands in for OProfile's libopagent
 *   jvm.c                         is a JVMTI agent
 *
 * The JVM describes a method in one event, which java_method.h converts. Intel's and OProfile's interfaces
 * describe one bit by bit, so methods.h keeps the parts and assembly.h joins them for each report.
 *
 * All runs on the program's own threads. A collector starts none, and is never unloaded. This header has the
 * state of one that uses methods.h, and the lock around it, which is taken before the agent's.
 */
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
