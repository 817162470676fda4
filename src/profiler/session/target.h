/* The process that the user asks to attach to. */
#ifndef JITSCOPE_PROFILER_SESSION_TARGET_H
#define JITSCOPE_PROFILER_SESSION_TARGET_H

#include <sys/types.h>

#include "base/error.h"

/* Fails, saying what is needed, unless the process is running and we may look into it. Gives its command line
   in one string, to be freed. */
int jitscope_target_check(pid_t pid, struct jitscope_error *error, char **command_out);

#endif
