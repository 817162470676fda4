/* Replays a perf.data to a recorder, as the events that a live run would have given it. docs/import.md says
 * what is taken from the file.
 *
 * Its records are not quite in order of time, so it is read twice. Opening it (input.c) makes the index: the
 * side-band records, sorted, and the totals from which an event is chosen. The steps then give the samples as
 * they come, with the side-band records between them; only the index and one step's samples are in memory. On
 * the way, binaries.c checks the files that the run mapped, and jit_files.c reads its jitdumps and perf maps.
 */
#ifndef JITSCOPE_PROFILER_SAMPLERS_REPLAY_REPLAY_H
#define JITSCOPE_PROFILER_SAMPLERS_REPLAY_REPLAY_H

#include "profiler/recorder/recorder.h"

struct jitscope_replay;

/* Reads and checks the whole file or folder; "-" is the standard input. With no `event_name`, takes the first
   event that has samples. Fails if `output_path` is one of the files that it reads. Borrows `path`. */
int jitscope_replay_open(const char *path, const char *event_name, const char *output_path,
                         struct jitscope_error *error, struct jitscope_replay **replay_out);
void jitscope_replay_close(struct jitscope_replay *replay);

/* How its recording starts, with the command that perf ran. The texts last as long as the replay. */
struct jitscope_recording_start jitscope_replay_describe(const struct jitscope_replay *replay);

/* The time at which its recording ends. */
uint64_t jitscope_replay_end(const struct jitscope_replay *replay);

/* Gives the next thousand samples or so to a recorder, which needs no sources. Returns whether there is more.
 */
bool jitscope_replay_step(struct jitscope_replay *replay, struct jitscope_recorder *recorder);

#endif
