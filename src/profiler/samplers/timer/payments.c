#include "profiler/samplers/timer/payments.h"

#include "base/clock.h"

/* One sample says too little about where more time than this went. */
#define HEAVIEST_SAMPLE (100 * JITSCOPE_MILLISECOND)

/* In CPU time since its start or its latest exec: a thread that ends before the second leaves what it owes to
   others, and one that has yet to reach the first may be given that. */
#define YOUNG (4 * JITSCOPE_MILLISECOND)
#define SHORT_LIFE (20 * JITSCOPE_MILLISECOND)

/* For a tick. */
#define LATE (20 * JITSCOPE_MILLISECOND)

#define MOST_LEFTOVERS (50 * JITSCOPE_MILLISECOND)
#define LEFTOVERS_KEEP_FOR JITSCOPE_SECOND

static uint64_t age_of(const struct jitscope_tracee *tracee) {
    return tracee->meter.latest.cpu_time - tracee->cpu_time_at_exec;
}

bool jitscope_payments_is_young(const struct jitscope_tracee *tracee) {
    return age_of(tracee) < YOUNG;
}

static void send_time(struct jitscope_tracees *tracees, struct jitscope_trace_event event) {
    if (event.sample.measure.duration > 0)
        jitscope_link_send(&tracees->link, &event);
}

static struct jitscope_trace_event without_stack(pid_t pid, pid_t tid, enum jitscope_mark mark,
                                                 uint64_t duration) {
    return jitscope_trace_time(pid, tid, jitscope_clock_now(), JITSCOPE_STACK_NONE, mark,
                               (struct jitscope_measure){JITSCOPE_STATE_USER, .duration = duration});
}

static void give_up(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee, enum jitscope_mark mark,
                    uint64_t kept) {
    send_time(tracees, without_stack(tracee->process->pid, tracee->tid, mark,
                                     jitscope_meter_collect(&tracee->meter, kept)));
}

void jitscope_payments_add_kernel_time(struct jitscope_tracees *tracees, const struct jitscope_tracee *tracee,
                                       enum jitscope_mark mark, uint32_t call, uint64_t duration) {
    struct jitscope_trace_event event = without_stack(tracee->process->pid, tracee->tid, mark, duration);
    event.sample.measure.state = JITSCOPE_STATE_KERNEL;
    event.sample.call = call;
    send_time(tracees, event);
}

/* A low rate makes samples heavy by itself. */
static uint64_t heaviest_sample(const struct jitscope_tracees *tracees) {
    return JITSCOPE_MAX(HEAVIEST_SAMPLE, 8 * tracees->link.period);
}

void jitscope_payments_write_off(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee) {
    if (tracee->meter.owed > 2 * heaviest_sample(tracees))
        give_up(tracees, tracee, JITSCOPE_MARK_CROWDED_OUT, heaviest_sample(tracees));
}

/* ---- Samples ---- */

static struct jitscope_weight weigh(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee,
                                    enum jitscope_catch_place place, uint64_t now) {
    struct jitscope_weight weight = jitscope_meter_weigh(
        &tracee->meter,
        &(struct jitscope_catch){place, now, tracees->period, tracees->tick_length, tracee->may_be_preempted,
                                 jitscope_payments_is_young(tracee) ? tracees->leftovers.time : 0});
    tracees->leftovers.time -= weight.borrowed;
    tracee->doubts = (uint8_t)(tracee->doubts << 1 | weight.was_doubted);
    return weight;
}

/* A thread in its own code stops as soon as it has a CPU. One in the kernel may work on for long. */
static uint64_t stop_time_of(const struct jitscope_tracee *tracee, const struct jitscope_weight *weight,
                             uint64_t now) {
    bool was_prompt = weight->measure.state == JITSCOPE_STATE_USER;
    return was_prompt ? JITSCOPE_MIN(tracee->found_running + weight->queued, now) : now;
}

static void mark_kernel_time(struct jitscope_trace_sample *sample,
                             const struct jitscope_thread_state *state) {
    sample->mark = JITSCOPE_MARK_KERNEL;
    /* A 32-bit program has other numbers for its calls. */
    if (state->in_system_call && state->is_native && state->call.number < UINT16_MAX)
        sample->call = (uint32_t)state->call.number + 1;
}

/* All that can wait is done after the thread has been let go. */
void jitscope_payments_sample(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee,
                              const struct jitscope_thread_state *state, enum jitscope_catch_place place) {
    struct jitscope_trace_event event = jitscope_tracee_event(tracee, JITSCOPE_TRACE_SAMPLE);
    struct jitscope_weight weight = weigh(tracees, tracee, place, event.time);
    if (weight.measure.duration == 0) {
        jitscope_tracee_resume(tracee, 0);
        return;
    }
    event.sample = jitscope_capture_sample(&tracees->capture, tracee->tid, state);
    event.sample.measure = weight.measure;
    if (weight.measure.state == JITSCOPE_STATE_KERNEL)
        mark_kernel_time(&event.sample, state);
    struct jitscope_process_plan *plan = jitscope_plan_copies_find(&tracees->snapshotter.copies, event.pid);
    if (plan)
        jitscope_snapshotter_take(&tracees->snapshotter, plan, true, &tracees->room, &event);
    struct jitscope_maps_scan *scan = &tracee->process->scan;
    bool is_due = jitscope_maps_scan_is_due(scan, state->registers[JITSCOPE_REGISTER_IP], event.time);
    int maps_fd = is_due ? jitscope_procfs_open(event.pid, event.tid, "maps") : -1;
    /* An exiting thread takes its mappings with it. */
    if (is_due && tracee->is_exiting)
        jitscope_maps_scan_take(scan, maps_fd, &event, &tracees->link);
    tracee->time_held += jitscope_clock_now() - stop_time_of(tracee, &weight, event.time);
    jitscope_tracee_resume(tracee, 0);
    if (is_due && !tracee->is_exiting)
        jitscope_maps_scan_take(scan, maps_fd, &event, &tracees->link);
    tracee->last_sample.exists = jitscope_link_send(&tracees->link, &event);
    tracee->last_sample.state = weight.measure.state;
    tracee->last_sample.call = event.sample.call;
}

/* ---- Ends ---- */

/* For time that no look has caught. */
static enum jitscope_mark cause_of_missing(const struct jitscope_tracees *tracees) {
    uint64_t now = jitscope_clock_now();
    bool is_late = now - tracees->ticked_at > LATE + 2 * tracees->period || tracees->late_until > now;
    return is_late ? JITSCOPE_MARK_CROWDED_OUT : JITSCOPE_MARK_SHORT_THREAD;
}

void jitscope_payments_note_tick(struct jitscope_tracees *tracees, uint64_t now) {
    uint64_t gap = now - tracees->ticked_at;
    if (gap > LATE + 2 * tracees->period)
        tracees->late_until = now + gap;
}

static void give_up_leftovers(struct jitscope_tracees *tracees, uint64_t kept) {
    struct jitscope_leftovers *leftovers = &tracees->leftovers;
    uint64_t duration = leftovers->time - JITSCOPE_MIN(leftovers->time, kept);
    leftovers->time -= duration;
    send_time(tracees, without_stack(leftovers->pid, leftovers->tid, cause_of_missing(tracees), duration));
}

static bool are_short_threads_ending(const struct jitscope_tracees *tracees, uint64_t now) {
    return tracees->leftovers.added_at + LEFTOVERS_KEEP_FOR > now;
}

void jitscope_payments_expire_leftovers(struct jitscope_tracees *tracees, uint64_t now) {
    if (tracees->is_leaving || !are_short_threads_ending(tracees, now))
        give_up_leftovers(tracees, 0);
}

static void leave_over(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee, uint64_t now) {
    tracees->leftovers =
        (struct jitscope_leftovers){tracees->leftovers.time + jitscope_meter_collect(&tracee->meter, 0), now,
                                    tracee->process->pid, tracee->tid};
    give_up_leftovers(tracees, MOST_LEFTOVERS);
}

static void repeat_last_sample(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee) {
    struct jitscope_meter *meter = &tracee->meter;
    bool is_in_kernel = tracee->last_sample.state == JITSCOPE_STATE_KERNEL;
    uint64_t most = heaviest_sample(tracees);
    /* What was deferred belongs to the thread's own code. */
    if (is_in_kernel && meter->deferred > jitscope_meter_kernel_time_left(meter) + SHORT_LIFE)
        most = JITSCOPE_MIN(most, meter->owed - meter->deferred);
    give_up(tracees, tracee, JITSCOPE_MARK_CROWDED_OUT, most);
    struct jitscope_trace_event event = jitscope_trace_time(
        tracee->process->pid, tracee->tid, jitscope_clock_now(), JITSCOPE_STACK_LAST_RUNNING,
        is_in_kernel ? JITSCOPE_MARK_KERNEL : JITSCOPE_MARK_NONE,
        (struct jitscope_measure){tracee->last_sample.state, .duration = jitscope_meter_collect(meter, 0)});
    event.sample.call = tracee->last_sample.call;
    send_time(tracees, event);
}

void jitscope_payments_settle(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee) {
    uint64_t now = jitscope_clock_now();
    bool is_short = age_of(tracee) < SHORT_LIFE && !tracees->is_leaving;
    if (is_short && (!tracee->last_sample.exists || are_short_threads_ending(tracees, now)))
        leave_over(tracees, tracee, now);
    else if (tracee->last_sample.exists)
        repeat_last_sample(tracees, tracee);
    else
        give_up(tracees, tracee, cause_of_missing(tracees), 0);
}

uint64_t jitscope_payments_end_program(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee) {
    uint64_t in_exec = 0;
    if (tracee->process->awaits_exec)
        in_exec = jitscope_meter_collect(&tracee->meter, 0);
    else if (tracee->found_running)
        in_exec = weigh(tracees, tracee, JITSCOPE_CAUGHT_IN_LONG_CALL, jitscope_clock_now()).measure.duration;
    if (tracee->meter.owed > 0)
        jitscope_payments_settle(tracees, tracee);
    tracee->cpu_time_at_exec = tracee->meter.latest.cpu_time;
    tracee->last_sample.exists = false;
    return in_exec;
}
