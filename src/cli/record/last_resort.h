/* Keeps the program's exit status when the recorder runs out of memory.
 *
 * That may happen on any thread, while the others wait for it and the program waits for them. So this process
 * then starts afresh, as `jitscope run --await PID`. That ends the threads and closes the recorder's files,
 * as a kill would, but leaves the program our child. */
#ifndef JITSCOPE_CLI_RECORD_LAST_RESORT_H
#define JITSCOPE_CLI_RECORD_LAST_RESORT_H

#include "profiler/session/launch.h"

/* As env and timeout have it, to stand apart from the program's own statuses. */
enum { JITSCOPE_EXIT_CANNOT_RECORD = 125 };

#define JITSCOPE_AWAIT_OPTION "await"

/* From now on, use the two below in place of launch.h's, so that the program's state is always known. */
void jitscope_last_resort_prepare(struct jitscope_launch *launch);
int jitscope_last_resort_release(const char *program, struct jitscope_error *error);
bool jitscope_last_resort_poll(void);

/* What the fresh start does: passes signals on to a child until it ends, and then its status. */
int jitscope_last_resort_await(const char *pid);

#endif
