/* A perf.data that has been opened and indexed, with the events to take chosen. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_REPLAY_INPUT_H
#define JITSCOPE_PROFILER_SAMPLERS_REPLAY_INPUT_H

#include "base/file.h"
#include "profiler/samplers/replay/index.h"

struct jitscope_replay_file {
    char *path;
    struct jitscope_input bytes;
};

struct jitscope_replay_input {
    const char *path;                                  /* as given, and borrowed */
    JITSCOPE_ARRAY(struct jitscope_replay_file) files; /* the one with the header is first */
    struct jitscope_perf_file file;
    struct jitscope_replay_index index;
    char *folder;        /* that the perf.data is in */
    uid_t owner;         /* of the perf.data */
    uint64_t wall_start; /* in nanoseconds since 1970; an estimate unless the file compares its clocks */
};

/* As jitscope_replay_open. Close the input also if this fails. */
int jitscope_replay_input_open(const char *path, const char *event_name, const char *output_path,
                               struct jitscope_error *error, struct jitscope_replay_input *input_out);
void jitscope_replay_input_close(struct jitscope_replay_input *input);

/* The attributes of the first chosen event. */
static inline const struct perf_event_attr *
jitscope_replay_input_event(const struct jitscope_replay_input *input) {
    return &input->file.events.items[input->index.first_chosen];
}

/* A moment of the run in nanoseconds since 1970. */
static inline uint64_t jitscope_replay_input_wall_time(const struct jitscope_replay_input *input,
                                                       uint64_t time) {
    return input->wall_start + time - input->index.start;
}

#endif
