#include "profiler/samplers/waits.h"

#include <errno.h>

#include "base/clock.h"
#include "profiler/process/process.h"

/* A wait no longer than this could have fallen between two looks. */
#define SHORT_WAIT (10 * JITSCOPE_MILLISECOND)

/* More than this is too much to put down to one stack. */
#define MOST_MISSED ((int64_t)(100 * JITSCOPE_MILLISECOND))

/* A running thread's CPU time is usually up to this old. */
#define KERNEL_TICK ((int64_t)(4 * JITSCOPE_MILLISECOND))

/* A long wait is recorded in pieces, each half as long as the wait so far, so that a recorder that is killed
   loses little of it. */
#define SHORTEST_PIECE (2 * JITSCOPE_SECOND)
#define LONGEST_PIECE (60 * JITSCOPE_SECOND)

#define LEAST_RECORDED ((int64_t)(200 * JITSCOPE_MICROSECOND))

struct jitscope_wait_watch jitscope_wait_watch_begin(pid_t pid, pid_t tid, uint64_t time,
                                                     struct jitscope_schedule schedule) {
    return (struct jitscope_wait_watch){.pid = pid, .tid = tid, .looked_at = time, .schedule = schedule};
}

/* ---- Recording ---- */

static void record(struct jitscope_wait_watcher *watcher, const struct jitscope_wait_watch *watch,
                   enum jitscope_sample_state state, enum jitscope_stack_source source, int64_t duration) {
    bool is_wait = state == JITSCOPE_STATE_WAITING;
    struct jitscope_trace_event event =
        jitscope_trace_time(watch->pid, watch->tid, watch->looked_at, source,
                            is_wait ? JITSCOPE_MARK_WAITING : JITSCOPE_MARK_RUNNABLE,
                            (struct jitscope_measure){state, .duration = (uint64_t)duration});
    event.sample.call = is_wait && source != JITSCOPE_STACK_NONE ? watch->call : 0;
    if (duration > 0)
        watcher->give(watcher->context, &event);
}

static enum jitscope_stack_source source_of_wait(const struct jitscope_wait_watch *watch) {
    return watch->has_stack ? JITSCOPE_STACK_LAST_WAITING : JITSCOPE_STACK_NONE;
}

static void record_wait(struct jitscope_wait_watcher *watcher, struct jitscope_wait_watch *watch) {
    record(watcher, watch, JITSCOPE_STATE_WAITING, source_of_wait(watch), watch->waited);
    watch->waited = JITSCOPE_MIN(watch->waited, 0);
}

/* `rest` is its part of the time since the previous look. */
static void end_wait(struct jitscope_wait_watcher *watcher, struct jitscope_wait_watch *watch, int64_t rest,
                     bool was_short) {
    watch->unplaced -= rest;
    watch->waited += rest;
    if (was_short || watch->missed < 0) {
        watch->waited += watch->missed;
        watch->missed = 0;
    }
    record_wait(watcher, watch);
    watch->missed += watch->waited;
    watch->waited = 0;
    watch->is_waiting = false;
}

/* Returns how long the thread has been neither on a CPU nor queued for one. That is too much by the time that
   the scheduler has yet to count, which the next look makes up for. */
static int64_t advance(struct jitscope_wait_watcher *watcher, struct jitscope_wait_watch *watch, uint64_t now,
                       struct jitscope_schedule schedule) {
    now = JITSCOPE_MAX(now, watch->looked_at);
    schedule.cpu_time = JITSCOPE_MAX(schedule.cpu_time, watch->schedule.cpu_time);
    schedule.queued_time = JITSCOPE_MAX(schedule.queued_time, watch->schedule.queued_time);
    uint64_t queued = schedule.queued_time - watch->schedule.queued_time;
    int64_t idle =
        (int64_t)(now - watch->looked_at - (schedule.cpu_time - watch->schedule.cpu_time) - queued);
    bool has_only_woken = watch->is_waiting && schedule.arrivals <= watch->schedule.arrivals + 1;
    watch->looked_at = now;
    watch->schedule = schedule;
    watch->unplaced += idle;
    watch->queued += queued;
    if (watch->queued >= JITSCOPE_MILLISECOND) {
        record(watcher, watch, JITSCOPE_STATE_RUNNABLE,
               has_only_woken ? source_of_wait(watch) : JITSCOPE_STACK_LAST_RUNNING, (int64_t)watch->queued);
        watch->queued = 0;
    }
    return idle;
}

/* ---- Stacks ---- */

enum finding { FOUND_RUNNING, FOUND_BLOCKED, FOUND_STACK };

static enum finding find_without_permission(struct jitscope_wait_watcher *watcher,
                                            const struct jitscope_wait_watch *watch) {
    struct jitscope_thread_stat stat;
    if (!jitscope_procfs_stat(watch->pid, watch->tid, &stat) || stat.state == 'R' || stat.is_exiting)
        return FOUND_RUNNING;
    if (!watcher->was_refused)
        watcher->give(watcher->context,
                      &(struct jitscope_trace_event){
                          JITSCOPE_TRACE_NOTE, watch->looked_at, watch->pid, watch->tid,
                          .sentence =
                              "Some waits have no stack, because this user may not read their process. "
                              "Run as root, or `sudo sysctl kernel.yama.ptrace_scope=0`; in a "
                              "container, use --cap-add SYS_PTRACE."});
    watcher->was_refused = true;
    return FOUND_BLOCKED;
}

static struct jitscope_process_plan *plan_of(struct jitscope_wait_watcher *watcher, pid_t pid) {
    return jitscope_plan_copies_find(&watcher->snapshotter->copies, pid);
}

/* The event's chain is its own instruction pointer. */
static void read_stack(struct jitscope_wait_watcher *watcher, const struct jitscope_blocked_place *place,
                       struct jitscope_trace_event *event) {
    struct jitscope_trace_sample *sample = &event->sample;
    sample->registers[JITSCOPE_REGISTER_IP] = place->address;
    sample->registers[JITSCOPE_REGISTER_SP] = place->stack_pointer;
    sample->chain = &sample->registers[JITSCOPE_REGISTER_IP];
    sample->chain_length = 1;
    /* A 32-bit program has other numbers for its calls, and other frames. */
    sample->chain_is_cut = place->stack_pointer <= UINT32_MAX;
    if (sample->chain_is_cut)
        return;
    sample->call = place->call >= 0 && place->call < UINT16_MAX ? (uint32_t)place->call + 1 : 0;
    sample->known_registers = 1U << JITSCOPE_REGISTER_IP | 1U << JITSCOPE_REGISTER_SP;
    sample->stack = watcher->stack;
    sample->stack_size =
        jitscope_process_read_memory(event->tid, place->stack_pointer, watcher->stack, sizeof watcher->stack);
    struct jitscope_process_plan *plan = plan_of(watcher, event->pid);
    if (plan)
        jitscope_snapshotter_take(watcher->snapshotter, plan, true, watcher->room, event);
}

/* Brings `schedule` up to date if the thread has blocked since it was read. */
static enum finding find(struct jitscope_wait_watcher *watcher, const struct jitscope_wait_watch *watch,
                         struct jitscope_schedule *schedule, struct jitscope_trace_event *event_out) {
    struct jitscope_blocked_place place;
    int result = jitscope_procfs_blocked_place(watch->pid, watch->tid, &place);
    if (result == -EAGAIN)
        return FOUND_RUNNING;
    if (result < 0)
        return find_without_permission(watcher, watch);
    if (place.address == 0) /* it is exiting, or is one of the kernel's workers */
        return FOUND_BLOCKED;
    *event_out = (struct jitscope_trace_event){JITSCOPE_TRACE_SAMPLE, .pid = watch->pid, .tid = watch->tid,
                                               .sample.measure.state = JITSCOPE_STATE_WAITING};
    read_stack(watcher, &place, event_out);
    struct jitscope_schedule after;
    if (schedule->arrivals == 0)
        return FOUND_STACK;
    if (!jitscope_procfs_schedule(watch->pid, watch->tid, &after) || after.arrivals != schedule->arrivals)
        return FOUND_RUNNING;
    *schedule = after;
    return FOUND_STACK;
}

static void give_stack(struct jitscope_wait_watcher *watcher, struct jitscope_wait_watch *watch,
                       struct jitscope_trace_event *event) {
    event->time = watch->looked_at;
    watch->call = event->sample.call;
    watcher->give(watcher->context, event);
}

/* ---- Looks ---- */

void jitscope_wait_watch_go_on(struct jitscope_wait_watcher *watcher, struct jitscope_wait_watch *watch,
                               uint64_t now) {
    now = JITSCOPE_MAX(now, watch->looked_at);
    watch->waited += (int64_t)(now - watch->looked_at);
    watch->looked_at = now;
    /* A VM may be opened only after its thread's stack was first read. */
    if (watch->has_stack && !watch->had_plan && plan_of(watcher, watch->pid)) {
        struct jitscope_trace_event event;
        struct jitscope_schedule schedule = watch->schedule;
        watch->had_plan = true;
        if (find(watcher, watch, &schedule, &event) == FOUND_STACK)
            give_stack(watcher, watch, &event);
    }
    uint64_t piece =
        JITSCOPE_MIN(JITSCOPE_MAX((now - watch->waiting_since) / 3, SHORTEST_PIECE), LONGEST_PIECE);
    if (watch->waited >= (int64_t)piece)
        record_wait(watcher, watch);
}

/* `head` is its part of the time since the previous look. */
static void begin_wait(struct jitscope_wait_watcher *watcher, struct jitscope_wait_watch *watch,
                       int64_t head) {
    watch->is_waiting = true;
    watch->waiting_since = watch->looked_at;
    watch->waited = JITSCOPE_MAX(JITSCOPE_MIN(head, watch->unplaced), 0);
    watch->missed += watch->unplaced - watch->waited;
    watch->unplaced = 0;
    if (watch->missed > MOST_MISSED) {
        record(watcher, watch, JITSCOPE_STATE_WAITING, JITSCOPE_STACK_NONE, watch->missed);
        watch->missed = 0;
    }
}

void jitscope_wait_watch_look(struct jitscope_wait_watcher *watcher, struct jitscope_wait_watch *watch,
                              uint64_t now, struct jitscope_schedule schedule) {
    if (watch->is_waiting && schedule.arrivals == watch->schedule.arrivals && schedule.arrivals > 0) {
        jitscope_wait_watch_go_on(watcher, watch, now);
        return;
    }
    struct jitscope_trace_event event;
    bool had_plan = plan_of(watcher, watch->pid);
    enum finding finding = find(watcher, watch, &schedule, &event);
    /* A stack must not seem older than the mappings that it runs through. */
    now = finding == FOUND_STACK ? jitscope_clock_now() : now;
    bool was_short = watch->looked_at - watch->waiting_since <= SHORT_WAIT;
    bool has_one_turn = schedule.arrivals <= watch->schedule.arrivals + !!watch->is_waiting;
    int64_t idle = advance(watcher, watch, now, schedule);
    /* Where the time could be any wait's, the one before and the one after take half each. */
    int64_t share = idle <= 0 ? idle : idle / 2;
    if (watch->is_waiting && finding == FOUND_RUNNING && has_one_turn && idle > 0)
        end_wait(watcher, watch, idle - JITSCOPE_MIN(idle, KERNEL_TICK) / 2, was_short);
    else if (watch->is_waiting)
        end_wait(watcher, watch, share, was_short);
    else if (has_one_turn)
        share = idle;
    if (finding == FOUND_RUNNING)
        return;
    begin_wait(watcher, watch, share);
    watch->has_stack = finding == FOUND_STACK;
    watch->had_plan = had_plan;
    if (watch->has_stack)
        give_stack(watcher, watch, &event);
}

void jitscope_wait_watch_end(struct jitscope_wait_watcher *watcher, struct jitscope_wait_watch *watch,
                             uint64_t time, struct jitscope_schedule schedule) {
    bool was_short = watch->looked_at - watch->waiting_since <= SHORT_WAIT;
    int64_t idle = advance(watcher, watch, time, schedule);
    if (watch->is_waiting)
        end_wait(watcher, watch, idle, was_short);
    if (watch->missed + watch->unplaced >= LEAST_RECORDED)
        record(watcher, watch, JITSCOPE_STATE_WAITING, JITSCOPE_STACK_NONE, watch->missed + watch->unplaced);
    if ((int64_t)watch->queued >= LEAST_RECORDED)
        record(watcher, watch, JITSCOPE_STATE_RUNNABLE, JITSCOPE_STACK_LAST_RUNNING, (int64_t)watch->queued);
}
