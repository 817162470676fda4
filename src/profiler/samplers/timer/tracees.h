/* The threads and processes that the timer sampler traces. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_TIMER_TRACEES_H
#define JITSCOPE_PROFILER_SAMPLERS_TIMER_TRACEES_H

#include <sys/queue.h>

#include "base/table.h"
#include "profiler/inspect/snapshot.h"
#include "profiler/samplers/timer/capture.h"
#include "profiler/samplers/timer/maps_scan.h"
#include "profiler/samplers/timer/meter.h"
#include "profiler/samplers/timer/repair.h"
#include "profiler/samplers/waits.h"

TAILQ_HEAD(jitscope_tracee_queue, jitscope_tracee);

struct jitscope_traced_process {
    pid_t pid;
    size_t thread_count;
    bool awaits_exec; /* it is still a copy of jitscope */
    bool is_exiting;  /* its first thread is, at least */
    struct jitscope_maps_scan scan;

    struct jitscope_tracee_queue dormant; /* the latest to have run comes first */
    uint64_t measured;                    /* the CPU time that its threads' meters have read */
    int64_t unmeasured;                   /* how far its own clock is known to be ahead of that */
    int64_t clock;                        /* as read for this tick, if it has many dormant threads; or 0 */

    bool may_check_leaks; /* so its system calls are watched */
    pid_t leak_checker;   /* the thread that is held until the others have been let go of; or 0 */
};

struct jitscope_tracee {
    pid_t tid;
    size_t index;                       /* in the list */
    TAILQ_ENTRY(jitscope_tracee) queue; /* among all that are awake, or its process's dormant ones */
    struct jitscope_traced_process *process;
    struct jitscope_meter meter;
    struct jitscope_repair repair;
    struct jitscope_thread_stat noticed; /* the latest that has been acted on */
    bool is_interrupted;                 /* it has been told to stop, and has not yet */
    bool is_dormant;                     /* it has not run for a long time, and is seldom looked at */
    bool is_suspended;                   /* by job control */
    bool is_exiting;

    uint64_t found_running; /* when a look did, if the stop for its sample is yet to come; or 0 */
    bool may_be_preempted;  /* by the tick of that look */
    uint64_t cpu_time_at_exec;
    struct {
        bool exists; /* in the program that it now runs */
        enum jitscope_sample_state state;
        uint32_t call;
    } last_sample;
    uint8_t doubts;         /* a bit for each of its latest samples */
    uint64_t doubted_until; /* only a tracer on its own CPU can sample it fairly until then */

    struct jitscope_wait_watch watch;
    uint64_t time_held; /* in our stops */
};

/* What short threads still owed when they ended. */
struct jitscope_leftovers {
    uint64_t time;
    uint64_t added_at;
    pid_t pid, tid; /* of the latest */
};

struct jitscope_tracees {
    struct jitscope_link link;
    uint64_t period; /* between two looks at a running thread, at present */
    uint64_t ticked_at;
    uint64_t tick_length;
    uint64_t late_until; /* a late tick is to blame for the time that is found missing before this */
    bool is_leaving;
    JITSCOPE_ARRAY(struct jitscope_tracee *) list;
    struct jitscope_tracee_queue awake; /* the latest to have woken comes last */
    size_t awake_count;
    size_t interrupted_count;
    struct jitscope_table by_tid;
    struct jitscope_table processes; /* by pid */
    uint64_t measured;               /* the CPU time that is owed or has been paid */
    struct jitscope_leftovers leftovers;
    struct jitscope_table known_programs; /* for sanitizer.h */
    struct jitscope_capture capture;
    struct jitscope_wait_watcher watcher;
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

/* An exec leaves a process one thread, whose id becomes the pid. `survivor` is that thread, or NULL if it is
   not known. */
struct jitscope_tracee *jitscope_tracees_restart(struct jitscope_tracees *tracees, pid_t pid,
                                                 struct jitscope_tracee *survivor);

/* `cause` says why it is being let go of, unless it has died. */
void jitscope_tracees_remove(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee,
                             enum jitscope_mark cause);

void jitscope_tracees_set_dormant(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee,
                                  bool is_dormant);

void jitscope_tracees_interrupt(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee);

/* For each stop. Returns whether the thread had been told to stop. */
bool jitscope_tracees_end_interruption(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee);

/* Acts on what the thread's meter has last read: a new name, or signs of new mappings. */
void jitscope_tracees_notice(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee);

/* Reads the mappings of a stopped thread's process. */
void jitscope_tracees_scan_maps(struct jitscope_tracees *tracees, const struct jitscope_tracee *tracee);

/* An event of this thread, at this moment. */
struct jitscope_trace_event jitscope_tracee_event(const struct jitscope_tracee *tracee,
                                                  enum jitscope_trace_kind kind);

static inline bool jitscope_tracee_stops_at_calls(const struct jitscope_tracee *tracee) {
    return tracee->repair.stage != JITSCOPE_REPAIR_NONE || tracee->process->may_check_leaks;
}

/* Lets a stopped thread go on. */
void jitscope_tracee_resume(const struct jitscope_tracee *tracee, int signal);

#endif
