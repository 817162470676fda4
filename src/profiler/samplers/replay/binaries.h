/* A binary that has been rebuilt since the run would give wrong names, so each is checked first. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_REPLAY_BINARIES_H
#define JITSCOPE_PROFILER_SAMPLERS_REPLAY_BINARIES_H

#include "profiler/model/mapping.h"
#include "profiler/samplers/replay/input.h"

/* Set `input`, and zero the rest. */
struct jitscope_replay_binaries {
    const struct jitscope_replay_input *input;
    struct jitscope_table stand_ins; /* for each mapped file: the path to read, or "" */
    struct jitscope_strings paths;
};

void jitscope_replay_binaries_free(struct jitscope_replay_binaries *binaries);

/* Leaves the mapping of a record in the index with a file that is surely the one that ran, or with none. */
void jitscope_replay_binaries_check(struct jitscope_replay_binaries *binaries,
                                    const struct jitscope_perf_record *record,
                                    struct jitscope_mapping *mapping);

#endif
