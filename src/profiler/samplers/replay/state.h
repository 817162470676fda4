/* An import's insides: import.c opens it, replay.c hands over the records, binaries.c checks the files that
 * they name, and jit_files.c reads the jitdumps and perf maps. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_REPLAY_STATE_H
#define JITSCOPE_PROFILER_SAMPLERS_REPLAY_STATE_H

#include "base/file.h"
#include "profiler/recorder/recorder.h"
#include "profiler/samplers/replay/overview.h"

struct jitscope_import_input {
    char *path;
    struct jitscope_input bytes;
};

struct jitscope_import {
    struct jitscope_sampler sampler;
    struct jitscope_past past;
    JITSCOPE_ARRAY(struct jitscope_import_input) inputs; /* the one with the header is first */
    struct jitscope_perf_file file;
    struct jitscope_overview overview;
    struct jitscope_recorder *recorder;
    char *folder; /* that the perf.data is in */
    uid_t owner;  /* of the perf.data */

    struct jitscope_table verdicts; /* on each mapped file: the path to read, or "" */
    struct jitscope_table dumps;    /* those that have been read */
};

/* A moment of the run in nanoseconds since 1970; an estimate unless the file compares its clocks. */
static inline uint64_t jitscope_import_wall_time(const struct jitscope_import *import, uint64_t time) {
    return import->past.wall_start + time - import->past.start;
}

/* Gives the recorder the samples of the chosen events, and all that they need but the perf maps. */
void jitscope_import_replay(struct jitscope_import *import);

/* A mapping as the recorder is to see it: with a file that is surely the one that ran, or with none. */
struct jitscope_mapping jitscope_import_check_binary(struct jitscope_import *import,
                                                     const struct jitscope_perf_record *record);

/* Reads the file behind a mapping if it is a jitdump. */
void jitscope_import_read_dump(struct jitscope_import *import, const struct jitscope_trace_event *event);

/* Reads the perf map of each process that has samples, or has forked. */
void jitscope_import_read_maps(struct jitscope_import *import);

#endif
