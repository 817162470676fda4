/* Measures a thread's CPU time from outside, to know when it is worth stopping and how much a sample weighs.
 */
#ifndef JITSCOPE_PROFILER_SAMPLERS_TIMER_METER_H
#define JITSCOPE_PROFILER_SAMPLERS_TIMER_METER_H

#include "profiler/process/procfs.h"

struct jitscope_meter_reading {
    uint64_t cpu_time; /* up to a kernel tick old while the thread is on a CPU */
    uint64_t arrivals; /* how often it has been given a CPU; 0 if the kernel does not count */
};

struct jitscope_meter {
    int stat_fd;
    int schedule_fd; /* or -1 */
    struct jitscope_thread_stat stat;
    struct jitscope_meter_reading latest;
    struct jitscope_meter_reading at_rest; /* when it was last seen not to be running */
    uint64_t time_before_tick;             /* its CPU time as known before the latest tick */
    uint64_t faults_before_tick;
    int64_t unsampled; /* CPU time that no sample stands for yet */
    uint64_t user_time_sampled;
    uint64_t kernel_time_dropped;
    uint64_t time_misfiled; /* seen to be in its own code, but counted by the kernel as kernel time */
    uint64_t last_active;
    uint64_t asleep_since;
    uint64_t arrivals_asleep;
};

/* CPU time that the thread has had already is left out. Returns 0 or a negative errno; close it either way.
 */
int jitscope_meter_open(struct jitscope_meter *meter, pid_t pid, pid_t tid);
void jitscope_meter_close(struct jitscope_meter *meter);

/* For each tick. Whether the thread is running and has got somewhere since it was last stopped. */
bool jitscope_meter_is_running(struct jitscope_meter *meter, uint64_t now);

/* For a thread that a tick has stopped: how many periods its sample stands for, which may be none. */
uint32_t jitscope_meter_weigh(struct jitscope_meter *meter, uint64_t period, bool in_system_call);

/* Whether the time after its last sample could still be a large part of the thread's life. */
bool jitscope_meter_is_young(const struct jitscope_meter *meter);

/* For a thread that is exiting: reads its last name, and gives the periods since its last sample if it is
 * young. */
uint32_t jitscope_meter_weigh_rest(struct jitscope_meter *meter, uint64_t period);

/* For a thread that has just been woken and stopped: how long it had slept at least. */
uint64_t jitscope_meter_time_asleep(struct jitscope_meter *meter);

/* The periods of its own code's time that the thread ran without ever being caught at it. */
uint64_t jitscope_meter_count_missed(const struct jitscope_meter *meter, uint64_t period);

#endif
