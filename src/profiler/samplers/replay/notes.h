/* Tells the reader of a recording what its perf.data lacked, and what was left out. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_REPLAY_NOTES_H
#define JITSCOPE_PROFILER_SAMPLERS_REPLAY_NOTES_H

#include "profiler/recorder/recorder.h"
#include "profiler/samplers/replay/input.h"

void jitscope_replay_notes_add(const struct jitscope_replay_input *input,
                               const struct jitscope_recording_start *start,
                               struct jitscope_recorder *recorder);

#endif
