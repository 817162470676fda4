/* Measures a thread's CPU time from outside, to know when it is worth stopping and how much a sample weighs.
 *
 * The scheduler's count is exact, and all of it is owed to the recording. A sample pays for the time that it
 * is likely to stand for, and for a part of whatever else is owed. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_TIMER_METER_H
#define JITSCOPE_PROFILER_SAMPLERS_TIMER_METER_H

#include "profiler/model/sample.h"
#include "profiler/process/procfs.h"

struct jitscope_meter {
    pid_t pid, tid;
    int stat_fd, schedule_fd; /* or -1, and the file is opened for each reading */
    uint64_t *tallies[2];     /* what it reads is added to both */
    struct jitscope_thread_stat stat;
    struct jitscope_schedule latest;  /* with no arrivals if the kernel does not count them */
    struct jitscope_schedule at_rest; /* when it was last seen not to be running */
    struct jitscope_schedule at_look; /* when a look last had its answer, */
    uint64_t looked_at;               /* which was then */
    uint64_t owed;                    /* CPU time that no sample stands for yet */
    uint64_t deferred;                /* the part of that which a doubtful sample was not given */
    uint64_t kernel_time_paid;
    uint64_t last_active;
    uint64_t asleep_since;
    uint64_t arrivals_asleep;
    bool has_faulted; /* between the last two looks */
};

/* Leaves the thread's CPU time so far unread, and so owed at the first reading. */
void jitscope_meter_open(struct jitscope_meter *meter, pid_t pid, pid_t tid);
void jitscope_meter_close(struct jitscope_meter *meter);

/* For a thread that an exec has given its process's id. */
void jitscope_meter_reopen(struct jitscope_meter *meter, pid_t tid);

void jitscope_meter_read(struct jitscope_meter *meter);
bool jitscope_meter_read_stat(struct jitscope_meter *meter);
/* Leaves the meter's own reading alone, since the next look is compared with that. */
bool jitscope_meter_peek_stat(const struct jitscope_meter *meter, struct jitscope_thread_stat *stat_out);

/* For a thread that is older than the recording. */
void jitscope_meter_forgive(struct jitscope_meter *meter);

/* For a thread that has stopped by itself. */
void jitscope_meter_rest(struct jitscope_meter *meter);

/* For each look. Whether the thread is running and has got somewhere since it was last stopped. */
bool jitscope_meter_is_running(struct jitscope_meter *meter, uint64_t now);

enum jitscope_catch_place {
    JITSCOPE_CAUGHT_IN_OWN_CODE,
    JITSCOPE_CAUGHT_IN_FAULT, /* or in its own code, at an instruction that looks the same */
    JITSCOPE_CAUGHT_IN_CALL,
    JITSCOPE_CAUGHT_IN_LONG_CALL, /* a fork, exec or exit */
};

struct jitscope_catch {
    enum jitscope_catch_place place;
    uint64_t time;
    uint64_t period; /* the mean time between two ticks */
    uint64_t tick_length;
    bool may_be_preempted; /* the tracer's timer took the thread's CPU at once, from it or from another */
    uint64_t credit;       /* time of other threads that the sample may be given too */
};

struct jitscope_weight {
    struct jitscope_measure measure; /* which may be of no duration */
    uint64_t borrowed;               /* from the credit */
    uint64_t queued;                 /* how long the thread waited for a CPU on its way to this stop */
    bool was_doubted;                /* it may have been found in the kernel only because of the stop */
};

/* For a thread that a look has stopped. */
struct jitscope_weight jitscope_meter_weigh(struct jitscope_meter *meter,
                                            const struct jitscope_catch *caught);

/* Returns what is owed beyond `kept`, which then no longer is. */
uint64_t jitscope_meter_collect(struct jitscope_meter *meter, uint64_t kept);

/* The kernel time that the thread has been counted, and that no sample stands for. */
uint64_t jitscope_meter_kernel_time_left(const struct jitscope_meter *meter);

/* For a thread that has just been woken and stopped: how long it had slept at least. */
uint64_t jitscope_meter_time_asleep(struct jitscope_meter *meter);

#endif
