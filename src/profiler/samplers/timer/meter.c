#include "profiler/samplers/timer/meter.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"

/* The step in which /proc gives user and kernel time. */
#define COARSE_STEP (10 * JITSCOPE_MILLISECOND)

/* For the tracer to take a thread's CPU and to give it back. */
#define TIME_TO_SWITCH (40 * JITSCOPE_MICROSECOND)

/* A thread that owes more than this cannot wait for a better sample. */
#define LONGEST_HELD_BACK (50 * JITSCOPE_MILLISECOND)

enum {
    SPARE_DESCRIPTORS = 16,
    /* A sample takes one part in this of what is owed beyond its own stretch. */
    INSTALMENTS = 4,
    COUNT_TO_ERROR = 20,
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

bool jitscope_meter_peek_stat(const struct jitscope_meter *meter, struct jitscope_thread_stat *stat_out) {
    return meter->stat_fd >= 0 ? jitscope_procfs_read_stat(meter->stat_fd, stat_out)
                               : jitscope_procfs_stat(meter->pid, meter->tid, stat_out);
}

bool jitscope_meter_read_stat(struct jitscope_meter *meter) {
    return jitscope_meter_peek_stat(meter, &meter->stat);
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

/* What a thread did between the look before and its stop. */
struct stretch {
    uint64_t on_cpu;
    uint64_t asleep;
    uint64_t last_queued; /* on its way to the stop */
    bool was_off_cpu;     /* at the look */
    bool was_preempted;   /* by the tracer's timer */
};

static struct stretch end_stretch(struct jitscope_meter *meter, const struct jitscope_catch *caught) {
    struct jitscope_schedule at_tick = meter->latest;
    jitscope_meter_read(meter);
    uint64_t queued = excess(meter->latest.queued_time, meter->at_look.queued_time);
    struct stretch stretch = {.on_cpu = meter->latest.cpu_time - meter->at_look.cpu_time,
                              .last_queued = excess(meter->latest.queued_time, at_tick.queued_time),
                              .was_off_cpu = meter->latest.arrivals != at_tick.arrivals};
    stretch.asleep = excess(excess(caught->time, meter->looked_at), stretch.on_cpu + queued);
    stretch.was_preempted = stretch.was_off_cpu && caught->may_be_preempted &&
                            stretch.last_queued <= caught->tick_length + TIME_TO_SWITCH;
    end_look(meter, caught->time);
    return stretch;
}

/* When the tick came. */
static bool was_queued(const struct stretch *stretch) {
    return stretch->was_off_cpu && !stretch->was_preempted;
}

/* A burst is caught in proportion to its length, so its sample stands for all the time between two looks in
   which the thread could have run. Its CPU time so far would favour the end of a burst over the start. Among
   short threads, ticks are too uneven for even that to mean much, so their samples weigh alike. */
static uint64_t time_due(const struct jitscope_meter *meter, const struct jitscope_catch *caught,
                         const struct stretch *stretch) {
    uint64_t likely = meter->deferred, available = meter->owed + caught->credit;
    if (caught->credit == 0)
        likely +=
            stretch->on_cpu + (was_queued(stretch) ? 0 : JITSCOPE_MIN(stretch->asleep, 2 * caught->period));
    return JITSCOPE_MIN(available, likely + excess(available, likely) / INSTALMENTS);
}

uint64_t jitscope_meter_kernel_time_left(const struct jitscope_meter *meter) {
    return excess(meter->stat.kernel_time, meter->kernel_time_paid);
}

/* Only a timer on the thread's own CPU stops it at a fair place. Word from another CPU takes microseconds, in
   which the thread may reach a call's return and stop there. And a thread that something else preempted is
   often found in a call, however little time it spends there. The kernel's own count bounds those two. */
static uint64_t most_kernel_time(const struct jitscope_meter *meter, const struct jitscope_catch *caught,
                                 const struct stretch *stretch) {
    bool is_in_call = caught->place == JITSCOPE_CAUGHT_IN_CALL;
    if (caught->place == JITSCOPE_CAUGHT_IN_LONG_CALL || (is_in_call && stretch->was_preempted))
        return UINT64_MAX;
    /* That count is itself sampled, so it often falls a little short. */
    uint64_t uncounted =
        is_in_call && stretch->was_off_cpu ? 0 : 2 * COARSE_STEP + meter->stat.kernel_time / COUNT_TO_ERROR;
    return excess(meter->stat.kernel_time + uncounted, meter->kernel_time_paid);
}

/* It has then yet to leave the call in which it slept, and its time went elsewhere. */
static bool has_only_woken(const struct jitscope_catch *caught, const struct stretch *stretch) {
    return caught->place == JITSCOPE_CAUGHT_IN_CALL && was_queued(stretch) &&
           stretch->asleep > stretch->on_cpu;
}

struct jitscope_weight jitscope_meter_weigh(struct jitscope_meter *meter,
                                            const struct jitscope_catch *caught) {
    struct stretch stretch = end_stretch(meter, caught);
    struct jitscope_weight weight = {.measure.state = JITSCOPE_STATE_USER, .queued = stretch.last_queued};
    uint64_t due = time_due(meter, caught, &stretch), paid = due;
    uint64_t most = most_kernel_time(meter, caught, &stretch);
    bool is_in_kernel = caught->place == JITSCOPE_CAUGHT_IN_FAULT
                            ? meter->has_faulted && due <= most
                            : caught->place != JITSCOPE_CAUGHT_IN_OWN_CODE;
    if (has_only_woken(caught, &stretch) && meter->owed < LONGEST_HELD_BACK)
        return (struct jitscope_weight){.measure.state = JITSCOPE_STATE_KERNEL};
    if (is_in_kernel) {
        paid = JITSCOPE_MIN(due, most);
        meter->kernel_time_paid += paid;
        weight.measure.state = JITSCOPE_STATE_KERNEL;
        /* The tracer also holds up whatever ran on its own CPU. A server whose client that was has run out of
           work by the time that it stops. */
        weight.was_doubted =
            paid < due || (caught->place == JITSCOPE_CAUGHT_IN_CALL && !stretch.was_preempted);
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
