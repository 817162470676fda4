/* Gets out of LeakSanitizer's way.
 *
 * Its check clones a task with CLONE_UNTRACED, which attaches to every thread. That fails for a thread that
 * is traced already, and the program then fails too. So the system calls of such a process are watched, and
 * at that clone the caller is held until all the other threads have been let go of. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_TIMER_LEAK_CHECK_H
#define JITSCOPE_PROFILER_SAMPLERS_TIMER_LEAK_CHECK_H

#include "profiler/samplers/timer/tracees.h"

/* For a process that turns out to contain it while it runs. Each thread has to stop once. */
void jitscope_leak_check_expect(struct jitscope_tracees *tracees, struct jitscope_traced_process *process);

/* For a thread that has stopped at a system call. If that begins the check, the thread must not be resumed,
   and may be gone on return. */
bool jitscope_leak_check_begin(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee);

/* For any other stopped thread of that process, which is gone on return. */
void jitscope_leak_check_let_go(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee, int signal);

/* For when one of the process's threads has gone, or has begun to exit. */
void jitscope_leak_check_go_on(struct jitscope_tracees *tracees, pid_t pid);

#endif
