/* The threads that the perf sampler follows, and the CPU time that each has used.
 *
 * Context switches give that time, also for a thread that has gone before we hear of it. They count what a
 * hypervisor took, and leave out the switches themselves, so a live thread's time is now and then corrected
 * by the scheduler's own count. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_PERF_THREADS_H
#define JITSCOPE_PROFILER_SAMPLERS_PERF_THREADS_H

#include "profiler/samplers/waits.h"

/* What has been recorded of a thread's CPU time. It is ledger.h's. */
struct jitscope_thread_account {
    uint64_t given;
    uint64_t reserve;
    uint64_t checked_at, used_when_checked;
    uint64_t ticks, missed_ticks;
    uint64_t period; /* of its latest sample, as are these */
    uint64_t sampled_at;
    enum jitscope_sample_state state;
    uint64_t owed; /* that sample's weight, if it is still open */
    int64_t bonus; /* that its first sample got beyond a period */
};

enum jitscope_thread_place {
    JITSCOPE_THREAD_BLOCKED,
    JITSCOPE_THREAD_QUEUED,
    JITSCOPE_THREAD_ON_CPU,
    JITSCOPE_THREAD_QUEUED_OR_ON_CPU, /* until its next record, so only the scheduler's count tells its time
                                       */
};

struct jitscope_perf_thread {
    pid_t pid;
    pid_t tid;
    pid_t creator; /* 0 if its start was not seen */
    size_t index;
    uint64_t born;

    enum jitscope_thread_place place;
    int cpu; /* on which it was last seen */
    uint64_t counted_until;
    uint64_t used;
    uint64_t queued;       /* since the latest look at it; the time after a wake-up is not seen */
    uint64_t cpus_visited; /* a bit for each, modulo 64 */
    bool has_switched;     /* since the latest look at it */

    bool has_base;
    uint64_t base; /* the scheduler's count, less `used` */

    /* For bursts.h. */
    uint64_t fast_since;
    unsigned short_children;
    int anchor; /* a descriptor, if it is above 0 */

    struct jitscope_thread_account account;
    struct jitscope_wait_watch watch; /* with a `looked_at` of 0 until it is watched */
};

/* Zero it to start. */
struct jitscope_perf_threads {
    JITSCOPE_ARRAY(struct jitscope_perf_thread *) list;
    struct jitscope_table by_tid;
    uint64_t used; /* by all, living or not */
};

void jitscope_perf_threads_free(struct jitscope_perf_threads *threads);

struct jitscope_perf_thread *jitscope_perf_threads_find(const struct jitscope_perf_threads *threads,
                                                        pid_t tid);

/* Finds a thread, or adds one whose start was not seen. */
struct jitscope_perf_thread *jitscope_perf_threads_meet(struct jitscope_perf_threads *threads, pid_t pid,
                                                        pid_t tid, uint64_t time);
void jitscope_perf_threads_remove(struct jitscope_perf_threads *threads, struct jitscope_perf_thread *thread);

/* Counts its time up to `time`, in the place where it was. */
void jitscope_perf_threads_count(struct jitscope_perf_threads *threads, struct jitscope_perf_thread *thread,
                                 uint64_t time);

/* The same for a thread that is then on the CPU with this number. */
void jitscope_perf_threads_see(struct jitscope_perf_threads *threads, struct jitscope_perf_thread *thread,
                               uint64_t time, int cpu);

/* Corrects the time that has been counted. Fails if the scheduler's count cannot be read. */
bool jitscope_perf_threads_check(struct jitscope_perf_threads *threads, struct jitscope_perf_thread *thread);

/* For a CPU whose switches have not all been seen. */
void jitscope_perf_threads_doubt(struct jitscope_perf_threads *threads, int cpu);

/* For a thread whose switches have not all been seen. Fails if it has gone. */
bool jitscope_perf_threads_resume(struct jitscope_perf_threads *threads, struct jitscope_perf_thread *thread,
                                  uint64_t time);

#endif
