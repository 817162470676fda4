/* Starts the program so that it cannot tell jitscope from its shell: the same descriptors, signals and
 * limits.
 *
 * This folder holds what surrounds a recording, for a command to put together. Before it, a program is
 * launched here, or target.h checks one to attach to. During it, relay.h passes signals on to that program,
 * and destination.h keeps the file safe from it. After it, source_files.h notes what the sources were.
 * jitdump_file.h makes a recording from a dump alone. All but the relay runs on the command's own thread, and
 * none of it prints.
 */
#ifndef JITSCOPE_PROFILER_SESSION_LAUNCH_H
#define JITSCOPE_PROFILER_SESSION_LAUNCH_H

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>

#include "base/error.h"
#include "profiler/process/environment.h"
#include "profiler/session/relay.h"

struct jitscope_launch {
    pid_t pid;
    int signal_fd; /* readable when the program has ended or, if there is none, a signal has come */
    int gate_fd;
    bool runs_variant;
    int status; /* as from waitpid, once it has ended */
    struct rusage usage;
    struct jitscope_relay relay;

    /* As we were given them. */
    sigset_t signal_mask;
    struct sigaction child_action;
    struct rlimit file_limit;
};

/* The recorder keeps every mapped binary open. Returns the limit as it was. */
struct rlimit jitscope_launch_raise_file_limit(void);

/* Readies this process for recording one that is already running. Call it before opening any file or starting
   any thread. */
int jitscope_launch_init(struct jitscope_launch *launch, struct jitscope_error *error);

/* The same for a program of our own, whose first word among our arguments is `command`. */
int jitscope_launch_init_for_program(struct jitscope_launch *launch, const char *command,
                                     struct jitscope_error *error);

/* Takes a child that is already running for the program. */
int jitscope_launch_adopt(struct jitscope_launch *launch, pid_t pid, struct jitscope_error *error);

/* Forks a child, which waits to be released. It then runs `command` or, if `runs_variant` has been set by
   then, `variant`. */
int jitscope_launch_fork(struct jitscope_launch *launch, char **command, char **variant,
                         const struct jitscope_environment *environment, struct jitscope_error *error);

/* Lets the child exec. If that fails, the child is gone, and `status` is what a shell would give. */
int jitscope_launch_release(struct jitscope_launch *launch, const char *program,
                            struct jitscope_error *error);

/* Ends a child that was not released. */
void jitscope_launch_abandon(struct jitscope_launch *launch);

/* Whether the program has ended. */
bool jitscope_launch_poll(struct jitscope_launch *launch);

/* With no program to pass them on to: whether a signal has asked us to end. */
bool jitscope_launch_is_interrupted(const struct jitscope_launch *launch);

/* Dies of the signal that the program died of; otherwise returns its exit status. */
int jitscope_launch_pass_on_status(const struct jitscope_launch *launch);

#endif
