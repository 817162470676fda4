#include "profiler/samplers/timer/meter.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"

/* The step in which /proc gives user and kernel time. */
#define COARSE_STEP (10 * JITSCOPE_MILLISECOND)

/* For the tracer to take a thread's CPU and to give it back. */
#define TIME_TO_SWITCH (40 * JITSCOPE_MICROSECOND)

enum {
    SPARE_DESCRIPTORS = 16,
    /* A sample takes one part in this of what is owed beyond its own stretch. */
    INSTALMENTS = 4,
};

/* ---- Readings ---- */

static int open_if_affordable(const struct jitscope_meter *meter, const char *name) {
    struct rlimit limit;
    int fd = jitscope_procfs_open(meter->pid, meter->tid, name);
    if (fd < 0 || getrlimit(RLIMIT_NOFILE, &limit) < 0 || (rlim_t)fd + SPARE_DESCRIPTORS < limit.rlim_cur)
        return fd;
    close(fd);
    return -1;
}

static void open_files(struct jitscope_meter *meter) {
    meter->schedule_fd = open_if_affordable(meter, "schedstat");
    meter->stat_fd = open_if_affordable(meter, "stat");
    jitscope_meter_read_stat(meter);
}

void jitscope_meter_open(struct jitscope_meter *meter, pid_t pid, pid_t tid) {
    *meter = (struct jitscope_meter){.pid = pid, .tid = tid, .last_active = jitscope_clock_now()};
    open_files(meter);
}

void jitscope_meter_close(struct jitscope_meter *meter) {
    if (meter->stat_fd >= 0)
        close(meter->stat_fd);
    if (meter->schedule_fd >= 0)
        close(meter->schedule_fd);
}

void jitscope_meter_reopen(struct jitscope_meter *meter, pid_t tid) {
    jitscope_meter_close(meter);
    meter->tid = tid;
    open_files(meter);
}

bool jitscope_meter_read_stat(struct jitscope_meter *meter) {
    return meter->stat_fd >= 0 ? jitscope_procfs_read_stat(meter->stat_fd, &meter->stat)
                               : jitscope_procfs_stat(meter->pid, meter->tid, &meter->stat);
}

/* Sandboxes that refuse perf_event_open often lack the scheduler's counts too, which leaves the coarse times.
 */
void jitscope_meter_read(struct jitscope_meter *meter) {
    struct jitscope_schedule reading = {0};
    bool is_counted = meter->schedule_fd >= 0 ? jitscope_procfs_read_schedule(meter->schedule_fd, &reading)
                                              : jitscope_procfs_schedule(meter->pid, meter->tid, &reading);
    if (!is_counted && meter->latest.arrivals > 0)
        return;
    if (!is_counted && jitscope_meter_read_stat(meter))
        reading.cpu_time = meter->stat.user_time + meter->stat.kernel_time;
    if (reading.cpu_time < meter->latest.cpu_time)
        return;
    uint64_t gain = reading.cpu_time - meter->latest.cpu_time;
    meter->owed += gain;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(meter->tallies) && meter->tallies[i]; i++)
        *meter->tallies[i] += gain;
    meter->latest = reading;
}

void jitscope_meter_forgive(struct jitscope_meter *meter) {
    jitscope_meter_read(meter);
    meter->owed = 0;
    meter->at_look = meter->latest;
    meter->kernel_time_paid = meter->stat.kernel_time;
}

void jitscope_meter_rest(struct jitscope_meter *meter) {
    jitscope_meter_read(meter);
    meter->at_rest = meter->latest;
    meter->last_active = jitscope_clock_now();
}

static void end_look(struct jitscope_meter *meter, uint64_t now) {
    meter->at_rest = meter->at_look = meter->latest;
    meter->looked_at = now;
}

static bool has_got_somewhere(const struct jitscope_meter *meter) {
    return meter->latest.arrivals > 0 ? meter->latest.arrivals != meter->at_rest.arrivals
                                      : meter->latest.cpu_time != meter->at_rest.cpu_time;
}

bool jitscope_meter_is_running(struct jitscope_meter *meter, uint64_t now) {
    jitscope_meter_read(meter);
    if (has_got_somewhere(meter)) {
        uint64_t page_faults = meter->stat.page_faults;
        bool is_alive = jitscope_meter_read_stat(meter);
        meter->has_faulted = meter->stat.page_faults != page_faults;
        meter->last_active = now;
        if (is_alive && meter->stat.state == 'R')
            return true;
        if (meter->stat.state == 'S') {
            meter->asleep_since = jitscope_clock_now();
            meter->arrivals_asleep = meter->latest.arrivals;
        }
    }
    end_look(meter, now);
    return false;
}

uint64_t jitscope_meter_time_asleep(struct jitscope_meter *meter) {
    jitscope_meter_read(meter);
    bool is_same_sleep = meter->arrivals_asleep && meter->latest.arrivals == meter->arrivals_asleep + 1;
    return is_same_sleep ? jitscope_clock_now() - meter->asleep_since : 0;
}

/* ---- Weights ---- */

static uint64_t excess(uint64_t amount, uint64_t over) {
    return amount - JITSCOPE_MIN(amount, over);
}

/* `queued` is its last wait for a CPU. */
static bool was_on_cpu(const struct jitscope_catch *caught, uint64_t queued) {
    return queued <= caught->tick_length + TIME_TO_SWITCH;
}

/* A burst is caught in proportion to its length, so its sample stands for all the time between two looks in
   which the thread could have run. Its CPU time so far would favour the end of a burst over the start. */
static uint64_t stretch_of(const struct jitscope_meter *meter, const struct jitscope_catch *caught,
                           uint64_t last_queued) {
    uint64_t on_cpu = meter->latest.cpu_time - meter->at_look.cpu_time;
    uint64_t queued = excess(meter->latest.queued_time, meter->at_look.queued_time);
    uint64_t asleep = excess(excess(caught->time, meter->looked_at), on_cpu + queued);
    return on_cpu + (was_on_cpu(caught, last_queued) ? JITSCOPE_MIN(asleep, 2 * caught->period) : 0);
}

uint64_t jitscope_meter_kernel_time_left(const struct jitscope_meter *meter) {
    return excess(meter->stat.kernel_time, meter->kernel_time_paid);
}

/* Only a timer on the thread's own CPU stops it at a fair place. Word from another CPU takes microseconds, in
   which the thread may reach a call's return and stop there. And a thread that something else preempted is
   often found in a call, however little time it spends there. The kernel's own count bounds those two. */
static uint64_t most_kernel_time(const struct jitscope_meter *meter, const struct jitscope_catch *caught,
                                 uint64_t queued) {
    if (caught->place == JITSCOPE_CAUGHT_IN_LONG_CALL)
        return UINT64_MAX;
    bool is_in_call = caught->place == JITSCOPE_CAUGHT_IN_CALL;
    if (is_in_call && caught->may_be_preempted && queued > 0 && was_on_cpu(caught, queued))
        return UINT64_MAX;
    uint64_t uncounted = is_in_call && queued > 0 ? 0 : COARSE_STEP;
    return excess(meter->stat.kernel_time + uncounted, meter->kernel_time_paid);
}

struct jitscope_weight jitscope_meter_weigh(struct jitscope_meter *meter,
                                            const struct jitscope_catch *caught) {
    uint64_t queued_at_tick = meter->latest.queued_time;
    jitscope_meter_read(meter);
    struct jitscope_weight weight = {.measure.state = JITSCOPE_STATE_USER,
                                     .queued = excess(meter->latest.queued_time, queued_at_tick)};
    /* Among short threads, ticks are too uneven for a stretch to mean much, so samples weigh alike. */
    uint64_t stretch = (caught->credit ? 0 : stretch_of(meter, caught, weight.queued)) + meter->deferred;
    uint64_t available = meter->owed + caught->credit;
    uint64_t due = JITSCOPE_MIN(available, stretch + excess(available, stretch) / INSTALMENTS), paid = due;
    end_look(meter, caught->time);

    uint64_t most = most_kernel_time(meter, caught, weight.queued);
    bool is_in_kernel = caught->place == JITSCOPE_CAUGHT_IN_FAULT
                            ? meter->has_faulted && due <= most
                            : caught->place != JITSCOPE_CAUGHT_IN_OWN_CODE;
    if (is_in_kernel) {
        paid = JITSCOPE_MIN(due, most);
        meter->kernel_time_paid += paid;
        weight.measure.state = JITSCOPE_STATE_KERNEL;
        weight.was_doubted = paid < due;
    }
    weight.measure.duration = paid;
    weight.borrowed = excess(paid, meter->owed);
    meter->owed = excess(meter->owed, paid);
    meter->deferred = JITSCOPE_MIN(due - paid, meter->owed);
    return weight;
}

uint64_t jitscope_meter_collect(struct jitscope_meter *meter, uint64_t kept) {
    uint64_t collected = excess(meter->owed, kept);
    meter->owed -= collected;
    meter->deferred = JITSCOPE_MIN(meter->deferred, meter->owed);
    return collected;
}
