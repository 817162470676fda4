/* Keeps the escorts awake only while samples need them.
 *
 * An escort costs the program two context switches for each sample, which is more than the sample itself. A
 * VM with its frames on the heap always needs one. The others do only for a deep stack, or for frames that
 * they have put aside, and such samples come in groups. So the escorts rest after a run of samples that
 * needed nothing. The recorder's thread then takes the snapshots, some milliseconds late, and wakes them at
 * the first that was needed. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_PERF_ESCORTS_H
#define JITSCOPE_PROFILER_SAMPLERS_PERF_ESCORTS_H

#include "profiler/inspect/snapshot.h"
#include "profiler/samplers/perf/merge.h"

/* Set the plans of the snapshotter's `copies`, and zero the rest. */
struct jitscope_escorts {
    struct jitscope_snapshotter snapshotter;
    struct jitscope_snapshot_room *room; /* NULL until there is an escort */
    size_t lane_count;                   /* that have been given one */
    uint64_t samples_since_needed;
    bool must_stay_awake;
};

/* The escorts themselves are their lanes'. */
void jitscope_escorts_free(struct jitscope_escorts *escorts);

/* Between two passes over the lanes: starts, rests or wakes their escorts. */
void jitscope_escorts_step(struct jitscope_escorts *escorts, struct jitscope_merge *merge,
                           struct jitscope_recorder *recorder);

/* As `jitscope_escort_complete`, for the lane's sample. */
bool jitscope_escorts_complete(struct jitscope_escorts *escorts, const struct jitscope_merge_lane *lane,
                               struct jitscope_trace_event *event);

#endif
