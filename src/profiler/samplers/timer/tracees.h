/* The threads and processes that the timer sampler traces. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_TIMER_TRACEES_H
#define JITSCOPE_PROFILER_SAMPLERS_TIMER_TRACEES_H

#include "base/table.h"
#include "profiler/inspect/snapshot.h"
#include "profiler/samplers/timer/capture.h"
#include "profiler/samplers/timer/maps_scan.h"
#include "profiler/samplers/timer/meter.h"
#include "profiler/samplers/timer/repair.h"

struct jitscope_traced_process {
    pid_t pid;
    size_t thread_count;
    bool awaits_exec; /* it is still a copy of jitscope */
    struct jitscope_maps_scan scan;
};

struct jitscope_kept_sample {
    struct jitscope_trace_event event;
    uint64_t words[];
};

struct jitscope_tracee {
    pid_t tid;
    size_t index; /* in the list */
    struct jitscope_traced_process *process;
    struct jitscope_meter meter;
    struct jitscope_repair repair;
    struct jitscope_kept_sample *last_sample; /* while it is young; or NULL */
    struct jitscope_thread_stat noticed;      /* the latest that has been acted on */
    bool is_interrupted;                      /* it has been told to stop, and has not yet */
    bool is_dormant;                          /* at the latest look, it had not run for a long time */
};

struct jitscope_tracees {
    struct jitscope_link link;
    uint64_t period;
    bool is_leaving;
    JITSCOPE_ARRAY(struct jitscope_tracee *) list;
    struct jitscope_table by_tid;
    struct jitscope_table processes; /* by pid */
    struct jitscope_capture capture;
    struct jitscope_snapshotter snapshotter;
    struct jitscope_snapshot_room room;
};

/* Starts to trace all of a process's threads, without stopping any. Returns 0 or a negative errno. */
int jitscope_tracees_seize(struct jitscope_tracees *tracees, const struct jitscope_link_request *request);

struct jitscope_tracee *jitscope_tracees_find(const struct jitscope_tracees *tracees, pid_t tid);

/* Adds a thread that the kernel has begun to trace for us, unless it is known or has gone. Its `creator` is
   NULL if it has stopped before its creator has. */
struct jitscope_tracee *jitscope_tracees_adopt(struct jitscope_tracees *tracees, pid_t tid,
                                               const struct jitscope_tracee *creator);

/* An exec leaves a process one thread, whose id is the pid. */
struct jitscope_tracee *jitscope_tracees_restart(struct jitscope_tracees *tracees, pid_t pid);

void jitscope_tracees_remove(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee);

/* Acts on what the thread's meter has last read: a new name, or signs of new mappings. */
void jitscope_tracees_notice(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee);

/* Reads the mappings of a stopped thread's process. */
void jitscope_tracees_scan_maps(struct jitscope_tracees *tracees, const struct jitscope_tracee *tracee);

/* An event of this thread, at this moment. */
struct jitscope_trace_event jitscope_tracee_event(const struct jitscope_tracee *tracee,
                                                  enum jitscope_trace_kind kind);

/* stops.c: acts on a status from waitpid, and lets the thread go on. */
void jitscope_tracees_serve(struct jitscope_tracees *tracees, pid_t tid, int status);

#endif
