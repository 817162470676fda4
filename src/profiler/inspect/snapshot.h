/* What must be saved of a VM's thread at the moment of its sample, beyond what a sampler takes of any thread:
 * the rest of a deep stack, and frames that lie on the heap. */
#ifndef JITSCOPE_PROFILER_INSPECT_SNAPSHOT_H
#define JITSCOPE_PROFILER_INSPECT_SNAPSHOT_H

#include "profiler/inspect/plans.h"
#include "profiler/model/trace.h"

enum { JITSCOPE_DEEPEST_STACK_COPY = 1 << 20 };

/* Only the pages that are needed are touched, so allocate it without clearing it. */
struct jitscope_snapshot_room {
    uint64_t words[JITSCOPE_VM_CAPTURE_WORDS];
    uint8_t stack[JITSCOPE_DEEPEST_STACK_COPY];
};

enum { JITSCOPE_REMEMBERED_TIDS = 256 };

/* For one thread. Set the plans of `copies`, and zero the rest. */
struct jitscope_snapshotter {
    struct jitscope_plan_copies copies;
    struct {
        pid_t outer, inner;
    } tids[JITSCOPE_REMEMBERED_TIDS];
};

/* `plan` is that of the event's process. Sets the sample's capture, and may replace its stack; both then
   point into `room`. `is_stopped` says that the thread cannot have run since. Fails, and leaves the capture
   empty, if the thread has frames on the heap and turns out to have run. */
bool jitscope_snapshotter_take(struct jitscope_snapshotter *snapshotter, struct jitscope_process_plan *plan,
                               bool is_stopped, struct jitscope_snapshot_room *room,
                               struct jitscope_trace_event *event);

/* The sample as a reader takes it. */
struct jitscope_vm_moment jitscope_snapshot_moment(const struct jitscope_trace_sample *sample);

#endif
