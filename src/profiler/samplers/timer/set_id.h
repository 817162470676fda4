/* Gives a set-ID program, or one with file capabilities, the privileges that tracing took from it.
 *
 * The kernel withholds them at the exec, before the tracer hears of it. But none of the program has run by
 * then, so it is made to repeat that exec once it has been let go of. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_TIMER_SET_ID_H
#define JITSCOPE_PROFILER_SAMPLERS_TIMER_SET_ID_H

#include <stdbool.h>
#include <sys/types.h>

/* Both are for a process that has stopped after an exec. */
bool jitscope_set_id_was_withheld(pid_t pid);

/* Fails, and changes nothing, unless the same exec can be made again. Otherwise detach from the process. */
bool jitscope_set_id_repeat_exec(pid_t pid);

#endif
