/* Jitdumps and perf maps, long after they were written. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_REPLAY_JIT_FILES_H
#define JITSCOPE_PROFILER_SAMPLERS_REPLAY_JIT_FILES_H

#include "profiler/recorder/recorder.h"
#include "profiler/samplers/replay/input.h"

/* Reads the file behind a process's mapping of a jitdump. */
void jitscope_jit_files_read_dump(const struct jitscope_replay_input *input,
                                  struct jitscope_recorder *recorder, const char *path, pid_t pid);

/* Reads the perf map of each process that has samples, or has forked. */
void jitscope_jit_files_read_maps(const struct jitscope_replay_input *input,
                                  struct jitscope_recorder *recorder);

#endif
