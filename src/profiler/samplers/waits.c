#include "profiler/samplers/waits.h"

#include <errno.h>

#include "base/clock.h"
#include "profiler/arch/arch.h"
#include "profiler/process/process.h"

/* Of the time between two looks. */
#define USUAL_INTERVAL ((int64_t)(3 * JITSCOPE_MILLISECOND))
#define LONG_INTERVAL (10 * JITSCOPE_MILLISECOND)

/* More than this is too much to put down to one stack. */
#define MOST_MISSED ((int64_t)(100 * JITSCOPE_MILLISECOND))

/* A running thread's CPU time is usually up to this old. */
#define KERNEL_TICK ((int64_t)(4 * JITSCOPE_MILLISECOND))

/* A long wait is recorded in pieces, each a third of the wait so far, so that a recorder that is killed
   loses little of it. */
#define SHORTEST_PIECE (2 * JITSCOPE_SECOND)
#define LONGEST_PIECE (60 * JITSCOPE_SECOND)

#define LEAST_RECORDED ((int64_t)(200 * JITSCOPE_MICROSECOND))

struct jitscope_wait_watch jitscope_wait_watch_begin(pid_t pid, pid_t tid, uint64_t time,
                                                     struct jitscope_schedule schedule) {
    return (struct jitscope_wait_watch){
        .pid = pid, .tid = tid, .began = time, .looked_at = time, .schedule = schedule};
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

static void record_queueing(struct jitscope_wait_watcher *watcher, struct jitscope_wait_watch *watch,
                            uint64_t least) {
    if (watch->queued_woken >= least) {
        record(watcher, watch, JITSCOPE_STATE_RUNNABLE, source_of_wait(watch), (int64_t)watch->queued_woken);
        watch->queued_woken = 0;
    }
    if (watch->queued_running >= least) {
        record(watcher, watch, JITSCOPE_STATE_RUNNABLE, JITSCOPE_STACK_LAST_RUNNING,
               (int64_t)watch->queued_running);
        watch->queued_running = 0;
    }
}

/* `tail` is its part of the time since the previous look. What earlier waits were given too much or too
   little is made up for a bit at a time, or it would fall on whichever wait comes next in the program's
   rounds. */
static void end_wait(struct jitscope_wait_watcher *watcher, struct jitscope_wait_watch *watch, int64_t tail,
                     bool was_short) {
    enum { PATIENCE = 4, LIFE_TO_LOAN = 20 };
    int64_t amends = watch->missed / PATIENCE;
    amends = was_short ? amends : JITSCOPE_MIN(amends, USUAL_INTERVAL / 2);
    int64_t loan = (int64_t)JITSCOPE_MIN((watch->looked_at - watch->began) / LIFE_TO_LOAN, LONG_INTERVAL);
    int64_t most = watch->waited + watch->unplaced + watch->missed + loan;
    int64_t time = JITSCOPE_MAX(JITSCOPE_MIN(watch->waited + tail + amends, most), 0);
    record(watcher, watch, JITSCOPE_STATE_WAITING, source_of_wait(watch), time);
    watch->unplaced -= tail;
    watch->missed += watch->waited + tail - time;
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
    /* It was in the queue either after a wake-up or because it had been preempted. */
    bool has_only_woken = watch->is_waiting && schedule.arrivals <= watch->schedule.arrivals + 1;
    uint64_t preempted = watcher->knows_preemptions ? JITSCOPE_MIN(watch->preempted, queued)
                         : has_only_woken           ? 0
                                                    : queued;
    watch->preempted -= JITSCOPE_MIN(watch->preempted, preempted);
    watch->looked_at = now;
    watch->schedule = schedule;
    watch->unplaced += idle;
    watch->queued_running += preempted;
    watch->queued_woken += queued - preempted;
    record_queueing(watcher, watch, JITSCOPE_MILLISECOND);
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
    /* vfork keeps its return address in one. */
    for (size_t i = 0; sample->call && i < JITSCOPE_COUNT_OF(place->arguments); i++) {
        uint8_t number = jitscope_arch_native()->call_registers[i];
        sample->registers[number] = place->arguments[i];
        sample->known_registers |= 1U << number;
    }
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
    if (watch->waited < (int64_t)piece)
        return;
    record(watcher, watch, JITSCOPE_STATE_WAITING, source_of_wait(watch), watch->waited);
    watch->waited = 0;
}

/* `head` is its part of the time since the previous look. */
static void begin_wait(struct jitscope_wait_watcher *watcher, struct jitscope_wait_watch *watch,
                       int64_t head) {
    watch->is_waiting = true;
    watch->waiting_since = watch->looked_at;
    watch->waited = JITSCOPE_MAX(head, 0);
    watch->missed += watch->unplaced - watch->waited;
    watch->unplaced = 0;
    if (watch->missed > MOST_MISSED) {
        record(watcher, watch, JITSCOPE_STATE_WAITING, JITSCOPE_STACK_NONE, watch->missed);
        watch->missed = 0;
    }
}

/* Whether it could have fallen between two looks. */
static bool is_short(const struct jitscope_wait_watch *watch) {
    return watch->looked_at - watch->waiting_since <= LONG_INTERVAL;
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
    bool was_short = is_short(watch);
    bool is_prompt = now <= watch->looked_at + LONG_INTERVAL;
    bool has_one_turn = schedule.arrivals <= watch->schedule.arrivals + watch->is_waiting;
    int64_t idle = advance(watcher, watch, now, schedule);
    /* A wait is caught in proportion to its length, so giving each the same for its two ends is fair to all.
       After a long gap, the wait before it and the one after it share what is known to have been waiting. */
    int64_t head = is_prompt ? USUAL_INTERVAL / 2 : has_one_turn && !watch->is_waiting ? idle : idle / 2;
    int64_t tail = head;
    if (idle < -USUAL_INTERVAL) /* it had been woken earlier, and was in the queue */
        tail = idle;
    else if (!is_prompt && finding == FOUND_RUNNING && has_one_turn)
        tail = idle - KERNEL_TICK / 2;
    if (watch->is_waiting)
        end_wait(watcher, watch, tail, was_short);
    if (finding == FOUND_RUNNING)
        return;
    begin_wait(watcher, watch, head);
    watch->has_stack = finding == FOUND_STACK;
    watch->had_plan = had_plan;
    if (watch->has_stack)
        give_stack(watcher, watch, &event);
}

void jitscope_wait_watch_end(struct jitscope_wait_watcher *watcher, struct jitscope_wait_watch *watch,
                             uint64_t time, struct jitscope_schedule schedule) {
    int64_t idle = advance(watcher, watch, time, schedule);
    if (watch->is_waiting)
        end_wait(watcher, watch, idle, false);
    int64_t rest = watch->missed + watch->unplaced;
    if (rest >= LEAST_RECORDED)
        record(watcher, watch, JITSCOPE_STATE_WAITING,
               rest <= USUAL_INTERVAL ? source_of_wait(watch) : JITSCOPE_STACK_NONE, rest);
    record_queueing(watcher, watch, LEAST_RECORDED);
}
