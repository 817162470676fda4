/* What one run does with the VMs' settings: switches on their profiling support, and recognises their
 * processes. It is for the recorder's thread. */
#ifndef JITSCOPE_PROFILER_VM_RUNTIMES_H
#define JITSCOPE_PROFILER_VM_RUNTIMES_H

#include <stdio.h>

#include "profiler/model/mapping.h"
#include "profiler/process/environment.h"
#include "profiler/process/process.h"

struct jitscope_runtimes;

/* `command` is the command line as the user gave it, in one string. */
struct jitscope_runtimes *jitscope_runtimes_create(const char *command);

void jitscope_runtimes_destroy(struct jitscope_runtimes *runtimes);

/* Sets every runtime's variable, since a wrapper may start any of them. */
void jitscope_runtimes_switch_on(struct jitscope_runtimes *runtimes,
                                 struct jitscope_environment *environment);

/* The command with an argument that makes its runtime write a perf map, or NULL. Free only the array. */
char **jitscope_runtimes_extend_command(struct jitscope_runtimes *runtimes, char *const *command);

/* Whether the process, which is yet to exec, can run that command unharmed. Its map is then ours. */
bool jitscope_runtimes_claim_map(struct jitscope_runtimes *runtimes, pid_t pid);
bool jitscope_runtimes_have_claimed_map(const struct jitscope_runtimes *runtimes, pid_t pid);

/* For --no-runtime-flags: nor is a flag to be set in a running VM. */
void jitscope_runtimes_forbid_switches(struct jitscope_runtimes *runtimes);
bool jitscope_runtimes_allow_switches(const struct jitscope_runtimes *runtimes);

/* If mapping this file shows a process to be a runtime, what to say when much of its code is unnamed; or
   NULL. It lasts as long as `runtimes`. */
const char *jitscope_runtimes_recognise(struct jitscope_runtimes *runtimes,
                                        const struct jitscope_process *process,
                                        const struct jitscope_mapping *mapping);

/* Calls `say` for each runtime that was seen to run with a variable or an argument of ours. */
void jitscope_runtimes_tell(const struct jitscope_runtimes *runtimes,
                            void (*say)(const char *runtime, const char *variable, const char *added));

/* Lists the switches, for --help. */
void jitscope_runtimes_print_table(FILE *stream);

#endif
