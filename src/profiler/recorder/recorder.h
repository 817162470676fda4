/* The recorder joins a sampler, the sources of code events and the recording file. One thread drives it. */
#ifndef JITSCOPE_PROFILER_RECORDER_RECORDER_H
#define JITSCOPE_PROFILER_RECORDER_RECORDER_H

#include "profiler/recorder/sampler.h"
#include "profiler/vm/runtimes.h"

/* Takes over `sampler`, also on failure. `fd` and `runtimes` stay the caller's. */
int jitscope_recorder_create(int fd, const char *command, const char *public_command,
                             struct jitscope_sampler *sampler, struct jitscope_runtimes *runtimes,
                             struct jitscope_error *error, struct jitscope_recorder **recorder_out);

/* Takes what is left, ends the recording and frees the recorder. Returns 0, or the negative errno of a failed
   write. */
int jitscope_recorder_finish(struct jitscope_recorder *recorder);

/* Lets the sampler and the sources set the variables of a program that is about to be launched. */
void jitscope_recorder_prepare(struct jitscope_recorder *recorder, struct jitscope_environment *environment);

/* Waits until a watched descriptor is readable, for 25 ms at most, and records what is new. */
void jitscope_recorder_step(struct jitscope_recorder *recorder);

/* For samplers. The event is borrowed. */
void jitscope_recorder_trace(struct jitscope_recorder *recorder, const struct jitscope_trace_event *event);

/* Reads a process's threads and mappings from /proc, and takes the mappings to have been there `since`. */
void jitscope_recorder_reread(struct jitscope_recorder *recorder, pid_t pid, uint64_t since);

/* The same for every known process, after news was lost; and ends the threads that have gone. */
void jitscope_recorder_mend_gap(struct jitscope_recorder *recorder, uint64_t since);

/* For a sampler of the past, which has given all it has up to `time`. Waits for the resolver. */
void jitscope_recorder_settle(struct jitscope_recorder *recorder, uint64_t time);

/* Records a function that has only a name, for `kernel_code`. Returns its id. */
uint64_t jitscope_recorder_add_kernel(struct jitscope_recorder *recorder, const char *name,
                                      const char *module);

#endif
