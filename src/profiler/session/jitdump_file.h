/* A finished jitdump, read as a recording with no samples. */
#ifndef JITSCOPE_PROFILER_SESSION_JITDUMP_FILE_H
#define JITSCOPE_PROFILER_SESSION_JITDUMP_FILE_H

#include "profiler/store/recording.h"

/* Whether the file starts as a jitdump does. */
bool jitscope_jitdump_file_probe(const char *path);

/* Times count from the dump's first load. `flags` are as for `jitscope_recording_load`. */
int jitscope_jitdump_file_load(const char *path, unsigned flags, struct jitscope_error *error,
                               struct jitscope_recording **recording_out);

#endif
