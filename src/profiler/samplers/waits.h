/* Samples the time that threads spend off the CPU, for --wall, without ever stopping or waking one.
 *
 * The scheduler counts each thread's time on a CPU and in the queue for one, and the rest of its life is
 * waiting. Those totals are exact. Looks at the thread say where it waited: /proc gives a blocked thread's
 * call and stack pointer, and its stack is read once for each wait. A wait is recorded when it ends, as one
 * sample. Waits that fall between two looks are shared among those that are caught and prove as short. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_WAITS_H
#define JITSCOPE_PROFILER_SAMPLERS_WAITS_H

#include "profiler/inspect/snapshot.h"
#include "profiler/process/procfs.h"
#include "profiler/samplers/sampler.h"

/* For all threads. Set what comes before `was_refused`; it borrows that. */
struct jitscope_wait_watcher {
    void (*give)(void *context, const struct jitscope_trace_event *event);
    void *context;
    struct jitscope_snapshotter *snapshotter;
    struct jitscope_snapshot_room *room;
    bool knows_preemptions;
    bool was_refused;
    uint8_t stack[JITSCOPE_STACK_COPY_SIZE];
};

/* For one thread. */
struct jitscope_wait_watch {
    pid_t pid;
    pid_t tid;
    uint64_t began;
    uint64_t looked_at;
    struct jitscope_schedule schedule; /* then */
    int64_t unplaced;                  /* off the CPU and out of the queue, in no wait yet */
    int64_t missed;                    /* the same up to the latest wait's start, when it was known exactly */
    uint64_t queued_woken, queued_running; /* not yet recorded */
    uint64_t preempted;                    /* the time since preemptions, if the caller adds it up */

    /* Of its wait. */
    bool is_waiting;
    bool has_stack;
    bool had_plan;
    uint32_t call;
    uint64_t waiting_since;
    int64_t waited; /* not yet recorded */
};

/* From `time` on, when the thread's counts were `schedule`. */
struct jitscope_wait_watch jitscope_wait_watch_begin(pid_t pid, pid_t tid, uint64_t time,
                                                     struct jitscope_schedule schedule);

/* `schedule` has just been read. Its `arrivals` are 0 if the kernel does not count them. */
void jitscope_wait_watch_look(struct jitscope_wait_watcher *watcher, struct jitscope_wait_watch *watch,
                              uint64_t now, struct jitscope_schedule schedule);

/* The same for a thread that `is_waiting`, and is known not to have run since. */
void jitscope_wait_watch_go_on(struct jitscope_wait_watcher *watcher, struct jitscope_wait_watch *watch,
                               uint64_t now);

/* Records the rest, at the thread's exit or at the end of the recording. */
void jitscope_wait_watch_end(struct jitscope_wait_watcher *watcher, struct jitscope_wait_watch *watch,
                             uint64_t time, struct jitscope_schedule schedule);

#endif
