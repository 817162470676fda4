#include "profiler/samplers/timer/meter.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"

/* The step in which /proc gives user and kernel time. */
#define COARSE_STEP (10 * JITSCOPE_MILLISECOND)

/* One sample says too little about where more time than this went. */
#define HEAVIEST_SAMPLE (100 * JITSCOPE_MILLISECOND)

/* schedstat holds the CPU time, the time spent waiting for a CPU, and the arrivals. Sandboxes that refuse
   perf_event_open often lack it too, which leaves the coarse times. */
static void take_reading(struct jitscope_meter *meter) {
    struct jitscope_meter_reading reading = {0};
    char text[80] = "", *next;
    if (pread(meter->schedule_fd, text, sizeof text - 1, 0) > 0) {
        reading.cpu_time = strtoull(text, &next, 10);
        strtoull(next, &next, 10);
        reading.arrivals = strtoull(next, NULL, 10);
    }
    if (reading.arrivals == 0 && jitscope_procfs_read_stat(meter->stat_fd, &meter->stat))
        reading.cpu_time = meter->stat.user_time + meter->stat.kernel_time;
    if (reading.cpu_time < meter->latest.cpu_time)
        return;
    meter->unsampled += (int64_t)(reading.cpu_time - meter->latest.cpu_time);
    meter->latest = reading;
}

int jitscope_meter_open(struct jitscope_meter *meter, pid_t pid, pid_t tid) {
    *meter = (struct jitscope_meter){.schedule_fd = jitscope_procfs_open(pid, tid, "schedstat"),
                                     .stat_fd = jitscope_procfs_open(pid, tid, "stat"),
                                     .last_active = jitscope_clock_now()};
    if (meter->stat_fd < 0)
        return -errno;
    jitscope_procfs_read_stat(meter->stat_fd, &meter->stat);
    take_reading(meter);
    meter->unsampled = 0;
    meter->user_time_sampled = meter->stat.user_time;
    meter->kernel_time_dropped = meter->stat.kernel_time;
    return 0;
}

void jitscope_meter_close(struct jitscope_meter *meter) {
    if (meter->stat_fd >= 0)
        close(meter->stat_fd);
    if (meter->schedule_fd >= 0)
        close(meter->schedule_fd);
}

bool jitscope_meter_is_running(struct jitscope_meter *meter, uint64_t now) {
    meter->time_before_tick = meter->latest.cpu_time;
    meter->faults_before_tick = meter->stat.page_faults;
    take_reading(meter);
    if (meter->latest.arrivals == meter->at_rest.arrivals &&
        meter->latest.cpu_time == meter->at_rest.cpu_time)
        return false;
    meter->last_active = now;
    bool is_alive = jitscope_procfs_read_stat(meter->stat_fd, &meter->stat);
    if (is_alive && meter->stat.state == 'R')
        return true;
    meter->at_rest = meter->latest;
    if (meter->stat.state == 'S') {
        meter->asleep_since = jitscope_clock_now();
        meter->arrivals_asleep = meter->latest.arrivals;
    }
    return false;
}

static uint64_t kernel_time_of(const struct jitscope_meter *meter) {
    return meter->stat.kernel_time - JITSCOPE_MIN(meter->time_misfiled, meter->stat.kernel_time);
}

/* Time in the kernel is left out, as the perf sampler leaves it out. But a thread that was waiting for a CPU
   is often found in a system call however little time it spends there, so for it only the kernel's own count
   is trusted. */
static void drop_kernel_time(struct jitscope_meter *meter, bool was_on_cpu) {
    uint64_t allowed = kernel_time_of(meter) + (was_on_cpu ? COARSE_STEP : 0);
    uint64_t dropped = JITSCOPE_MIN(meter->latest.cpu_time - meter->time_before_tick,
                                    allowed - JITSCOPE_MIN(meter->kernel_time_dropped, allowed));
    meter->kernel_time_dropped += dropped;
    meter->unsampled -= (int64_t)dropped;
}

/* The kernel's count of user time is the bound, or kernel time that no tick fell in would go to the next
   sample. But that count comes from the kernel's own ticks, which on a busy machine can keep landing in our
   stops. So the stretch that ended in the thread's own code always counts, unless it had page faults, which
   look the same. */
static uint64_t claim_user_time(struct jitscope_meter *meter, uint64_t period) {
    uint64_t user_time = meter->stat.user_time + meter->time_misfiled + 2 * COARSE_STEP + period;
    uint64_t bound = user_time - JITSCOPE_MIN(meter->user_time_sampled, user_time);
    bool had_faults = meter->stat.page_faults != meter->faults_before_tick;
    uint64_t seen = had_faults ? 0 : meter->latest.cpu_time - meter->time_before_tick;
    uint64_t time = JITSCOPE_MIN((uint64_t)meter->unsampled, JITSCOPE_MAX(bound, seen));
    meter->time_misfiled += time - JITSCOPE_MIN(time, bound);
    return time;
}

uint32_t jitscope_meter_weigh(struct jitscope_meter *meter, uint64_t period, bool in_system_call) {
    uint64_t arrivals_at_tick = meter->latest.arrivals;
    take_reading(meter);
    meter->at_rest = meter->latest;
    if (in_system_call)
        drop_kernel_time(meter, meter->latest.arrivals == arrivals_at_tick);
    if (in_system_call || meter->unsampled <= 0)
        return 0;
    uint64_t time = claim_user_time(meter, period);
    /* A thread may run up to a period into debt, so that uneven ticks still give samples of weight 1. */
    uint64_t weight = JITSCOPE_MAX(JITSCOPE_MIN(time, HEAVIEST_SAMPLE) / period, time > 0 ? 1U : 0U);
    meter->unsampled = time > HEAVIEST_SAMPLE ? 0 : (int64_t)time - (int64_t)(weight * period);
    meter->user_time_sampled += weight * period;
    return (uint32_t)weight;
}

bool jitscope_meter_is_young(const struct jitscope_meter *meter) {
    return meter->latest.cpu_time < HEAVIEST_SAMPLE;
}

uint32_t jitscope_meter_weigh_rest(struct jitscope_meter *meter, uint64_t period) {
    take_reading(meter);
    jitscope_procfs_read_stat(meter->stat_fd, &meter->stat);
    uint64_t in_kernel =
        kernel_time_of(meter) - JITSCOPE_MIN(meter->kernel_time_dropped, kernel_time_of(meter));
    int64_t rest = meter->unsampled - (int64_t)in_kernel;
    return rest > 0 && jitscope_meter_is_young(meter) ? (uint32_t)((uint64_t)rest / period) : 0;
}

uint64_t jitscope_meter_time_asleep(struct jitscope_meter *meter) {
    take_reading(meter);
    bool is_same_sleep = meter->arrivals_asleep && meter->latest.arrivals == meter->arrivals_asleep + 1;
    return is_same_sleep ? jitscope_clock_now() - meter->asleep_since : 0;
}

uint64_t jitscope_meter_count_missed(const struct jitscope_meter *meter, uint64_t period) {
    /* User time is an estimate from the kernel's ticks, so a small difference means nothing. */
    uint64_t explained = meter->user_time_sampled + meter->user_time_sampled / 4 + HEAVIEST_SAMPLE;
    return meter->stat.user_time > explained ? (meter->stat.user_time - meter->user_time_sampled) / period
                                             : 0;
}
