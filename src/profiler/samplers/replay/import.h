/* A perf.data, as a sampler of the past. docs/import.md says what is taken from it. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_REPLAY_IMPORT_H
#define JITSCOPE_PROFILER_SAMPLERS_REPLAY_IMPORT_H

#include "profiler/recorder/sampler.h"

/* Reads and checks the whole file or folder; "-" is the standard input. With no `event_name`, takes the first
   event that has samples. The command that was recorded lasts as long as the sampler. Fails if `output_path`
   is one of the files that it reads. */
int jitscope_import_open(const char *path, const char *event_name, const char *output_path,
                         struct jitscope_error *error, const char **command_out,
                         struct jitscope_sampler **sampler_out);

#endif
