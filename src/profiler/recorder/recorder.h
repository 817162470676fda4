/* The recorder turns what is seen of some processes into a recording.
 *
 * It is fed from two sides, and knows neither. A sampler or a replay gives it trace events, below. The
 * sources that it is handed give it code events, through source.h. tracking.c follows the processes and tells
 * the sources of them. code_events.c files the code. Both pass on to the resolver's thread whatever is slow.
 *
 * One thread drives it, in steps: give all that happened up to some time, then advance to that time. It never
 * reads the clock for this, so a run that is long over is recorded in the same way as a live one.
 */
#ifndef JITSCOPE_PROFILER_RECORDER_RECORDER_H
#define JITSCOPE_PROFILER_RECORDER_RECORDER_H

#include "profiler/inspect/plans.h"
#include "profiler/model/trace.h"
#include "profiler/recorder/source.h"
#include "profiler/store/writer.h"
#include "profiler/vm/runtimes.h"

/* `sources` ends with NULL, or is NULL. `fd` and `runtimes` stay the caller's. */
int jitscope_recorder_create(int fd, const struct jitscope_recording_start *start,
                             const struct jitscope_source_type *const *sources,
                             struct jitscope_runtimes *runtimes, struct jitscope_error *error,
                             struct jitscope_recorder **recorder_out);

/* Takes what the sources have left, ends the recording at `end` and frees the recorder. Returns 0, or the
   negative errno of a failed write. */
int jitscope_recorder_finish(struct jitscope_recorder *recorder, uint64_t end);

/* Lets the sources set the variables of a program that is about to be launched. */
void jitscope_recorder_prepare(struct jitscope_recorder *recorder, struct jitscope_environment *environment);

/* Says that the processes are live, so that their VMs can be read. Call it before the first event. `plans` is
   borrowed until `jitscope_recorder_stop_inspecting`. */
void jitscope_recorder_inspect(struct jitscope_recorder *recorder, struct jitscope_plans *plans);
void jitscope_recorder_stop_inspecting(struct jitscope_recorder *recorder);

/* Waits until a watched descriptor is readable, for `longest` nanoseconds and for 25 ms at most. Returns the
   time at which it woke. */
uint64_t jitscope_recorder_wait(struct jitscope_recorder *recorder, uint64_t longest);

/* The event is borrowed. */
void jitscope_recorder_trace(struct jitscope_recorder *recorder, const struct jitscope_trace_event *event);

/* What the kernel has counted for the processes since the previous call. */
void jitscope_recorder_add_usage(struct jitscope_recorder *recorder, struct jitscope_usage usage);

/* Says that all trace events up to `time` have been given. Polls the sources, and lets the resolver follow a
   little behind. */
void jitscope_recorder_advance(struct jitscope_recorder *recorder, uint64_t time);

/* The same for a caller that has given the code events too, and can afford to wait: returns once all up to
   `time` is resolved, which bounds the memory in between. */
void jitscope_recorder_settle(struct jitscope_recorder *recorder, uint64_t time);

/* Records a function that has only a name, for `kernel_code`. Returns its id. */
uint64_t jitscope_recorder_add_kernel(struct jitscope_recorder *recorder, const char *name,
                                      const char *module);

/* For one that is no longer followed. */
void jitscope_recorder_name_process(struct jitscope_recorder *recorder, pid_t pid, const char *name);

/* Free `list.items`. */
struct jitscope_known_threads jitscope_recorder_list_threads(const struct jitscope_recorder *recorder);

#endif
