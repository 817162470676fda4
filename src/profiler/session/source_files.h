/* The source files that a recording's lines refer to. */
#ifndef JITSCOPE_PROFILER_SESSION_SOURCE_FILES_H
#define JITSCOPE_PROFILER_SESSION_SOURCE_FILES_H

#include "profiler/store/recording.h"

/* Appends to a finished recording a checksum of each source file that has samples, so that a later view can
   tell whether it has changed, and an outline by which a comparison can tell how. Returns 0 or a negative
   errno. */
int jitscope_source_files_append(int fd, const struct jitscope_recording *recording);

#endif
