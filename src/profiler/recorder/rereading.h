/* Learns from /proc what no event has told of: a process that was there first, or side-band records that were
 * lost. */
#ifndef JITSCOPE_PROFILER_RECORDER_REREADING_H
#define JITSCOPE_PROFILER_RECORDER_REREADING_H

#include "profiler/recorder/recorder.h"

/* Reads a process's threads and mappings, and takes the mappings to have been there `since`. */
void jitscope_recorder_reread(struct jitscope_recorder *recorder, pid_t pid, uint64_t since);

/* The same for every known process, after a loss; and ends the threads that have gone. */
void jitscope_recorder_mend_gap(struct jitscope_recorder *recorder, uint64_t since);

#endif
