#include "profiler/samplers/timer/tracer.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/must.h"
#include "profiler/samplers/scheduling.h"
#include "profiler/samplers/timer/leak_check.h"
#include "profiler/samplers/timer/looks.h"
#include "profiler/samplers/timer/off_cpu.h"
#include "profiler/samplers/timer/payments.h"
#include "profiler/samplers/timer/sanitizer.h"
#include "profiler/samplers/timer/seat.h"
#include "profiler/samplers/timer/stops.h"

#define OVERDUE (100 * JITSCOPE_MILLISECOND)
#define PROMPT_STOP (100 * JITSCOPE_MICROSECOND)

/* A tracer that is queued for longer than this did not preempt anything: it got its CPU when some thread gave
   way, which is mostly in a system call. */
#define PROMPT_WAKING (15 * JITSCOPE_MICROSECOND)

/* After a short thread has ended, young ones are looked at more often. */
#define HURRY_FOR (100 * JITSCOPE_MILLISECOND)
#define HURRIED_PERIOD JITSCOPE_MILLISECOND
#define MOST_HASTE UINT64_C(4)

/* Ticks slow down, and samples weigh more, before looking at threads takes more of a CPU than one in this. */
enum { LEAST_SPACING = 10 };

struct tracer {
    struct jitscope_tracees tracees;
    struct jitscope_looks looks;
    struct jitscope_seat seat;
    int signal_fd;
    int schedule_fd;      /* our own */
    uint64_t queued_time; /* ours, when we last went to sleep */
    bool has_stops_left;  /* that no signal will tell of */
    uint64_t tick_count;
    uint64_t haste;     /* the ticks in a period */
    uint64_t tick_cost; /* of late */
    uint64_t next_tick;
};

/* Out of reach of the terminal's signals and of `pkill jitscope`, and holding none of the user's pipes open.
 */
static void stand_apart(struct tracer *tracer) {
    setsid();
    prctl(PR_SET_NAME, "timer-sampler");
    tracer->tracees.link.socket = dup2(tracer->tracees.link.socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    prctl(PR_SET_TIMERSLACK, 1); /* or ticks would go off together with the program's own timers */

    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    tracer->signal_fd = signalfd(-1, &signals, SFD_NONBLOCK);
    tracer->schedule_fd = jitscope_procfs_open(getpid(), getpid(), "schedstat");
}

/* Intervals vary at random about the period, so that no program can keep step with them. */
static uint64_t next_interval(struct tracer *tracer, uint64_t now) {
    struct jitscope_tracees *tracees = &tracer->tracees;
    uint64_t shortest = tracer->tick_cost * LEAST_SPACING;
    tracees->period = JITSCOPE_MAX(tracees->link.period, shortest);
    tracer->haste = 1;
    if (tracees->leftovers.added_at + HURRY_FOR > now)
        tracer->haste = JITSCOPE_MAX(
            JITSCOPE_MIN(tracees->period / JITSCOPE_MAX(shortest, HURRIED_PERIOD), MOST_HASTE), 1U);
    uint64_t period = tracees->period / tracer->haste;
    return period / 2 + jitscope_hash_u64(tracer->tick_count++) % period;
}

static void tick(struct tracer *tracer, uint64_t now, bool has_slept) {
    const uint64_t smoothing = 8;
    uint64_t start = jitscope_clock_read(CLOCK_THREAD_CPUTIME_ID);
    bool has_preempted =
        has_slept &&
        jitscope_procfs_read_queued_time(tracer->schedule_fd) - tracer->queued_time <= PROMPT_WAKING;
    jitscope_payments_note_tick(&tracer->tracees, now);
    jitscope_looks_take(&tracer->looks, &tracer->tracees,
                        &(struct jitscope_tick){now, now - tracer->next_tick >= OVERDUE,
                                                tracer->tick_count % tracer->haste != 0, sched_getcpu(),
                                                has_preempted});
    uint64_t cost = jitscope_clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
    tracer->tick_cost = (tracer->tick_cost * (smoothing - 1) + cost) / smoothing;
    jitscope_payments_expire_leftovers(&tracer->tracees, now);
    uint64_t interval = next_interval(tracer, now);
    tracer->next_tick = (tracer->next_tick + interval > now ? tracer->next_tick : now) + interval;
}

/* No more than one round, so that threads which stop all the time cannot keep the ticks away. To ask for any
   thread's stop takes the kernel through all of them, so that waits for a signal. */
static void serve_stops(struct tracer *tracer) {
    struct signalfd_siginfo signal;
    if (read(tracer->signal_fd, &signal, sizeof signal) == sizeof signal)
        jitscope_stops_serve(&tracer->tracees, (pid_t)signal.ssi_pid);
    else if (!tracer->has_stops_left)
        return;
    size_t left = tracer->tracees.list.count + 1;
    while (left > 0 && jitscope_stops_serve(&tracer->tracees, 0))
        left--;
    tracer->has_stops_left = left == 0;
}

/* A running thread stops within microseconds. It would stay stopped for far longer if we had to be woken. But
 * one on our own CPU cannot stop until we sleep. */
static void serve_prompt_stops(struct tracer *tracer) {
    uint64_t deadline = jitscope_clock_now() + PROMPT_STOP;
    while (!tracer->looks.has_neighbour && tracer->tracees.interrupted_count > 0 &&
           jitscope_clock_now() < deadline) {
        sched_yield();
        serve_stops(tracer);
    }
}

static void sample_until_dismissed(struct tracer *tracer) {
    struct pollfd watched[] = {{tracer->tracees.link.socket, POLLIN, 0}, {tracer->signal_fd, POLLIN, 0}};
    tracer->next_tick = jitscope_clock_now();
    tracer->haste = 1;
    for (bool has_slept = false, needs_seat = false; !watched[0].revents;) {
        uint64_t now = jitscope_clock_now();
        if (!has_slept)
            serve_stops(tracer);
        if (now >= tracer->next_tick) {
            tick(tracer, now, has_slept);
            serve_prompt_stops(tracer);
            needs_seat = true;
        }
        if (needs_seat)
            jitscope_seat_choose(&tracer->seat, &tracer->tracees, now);
        needs_seat &= tracer->tracees.interrupted_count > 0;
        now = jitscope_clock_now();
        uint64_t wait = tracer->has_stops_left ? 0 : tracer->next_tick - JITSCOPE_MIN(now, tracer->next_tick);
        struct timespec timeout = {(time_t)(wait / JITSCOPE_SECOND), (long)(wait % JITSCOPE_SECOND)};
        tracer->queued_time = jitscope_procfs_read_queued_time(tracer->schedule_fd);
        has_slept = ppoll(watched, JITSCOPE_COUNT_OF(watched), &timeout, NULL) == 0 && wait > 0;
    }
}

static bool is_needed(const struct jitscope_tracees *tracees) {
    for (size_t i = 0; i < tracees->list.count; i++)
        if (tracees->list.items[i]->repair.stage != JITSCOPE_REPAIR_NONE)
            return true;
    return tracees->interrupted_count > 0;
}

/* Our exit lets every thread go without disturbing it, once none is about to stop or is in a call of ours. */
static void leave(struct tracer *tracer) {
    struct jitscope_tracees *tracees = &tracer->tracees;
    tracees->is_leaving = true;
    for (size_t i = 0; i < tracees->list.count; i++) {
        struct jitscope_tracee *tracee = tracees->list.items[i];
        if (tracee->is_exiting || tracee->process->awaits_exec)
            continue;
        jitscope_meter_read(&tracee->meter);
        jitscope_payments_settle(tracees, tracee);
        jitscope_off_cpu_end(tracees, tracee);
        if (jitscope_repair_is_waiting(&tracee->repair))
            jitscope_tracees_interrupt(tracees, tracee);
    }
    jitscope_payments_expire_leftovers(tracees, jitscope_clock_now());
    for (serve_stops(tracer); is_needed(tracees); serve_stops(tracer))
        poll(&(struct pollfd){tracer->signal_fd, POLLIN, 0}, 1, tracer->has_stops_left ? 0 : -1);
}

/* A process that is running already may be close to its leak check. */
static void examine_program(struct jitscope_tracees *tracees) {
    struct jitscope_tracee *tracee = tracees->list.items[0];
    jitscope_tracees_scan_maps(tracees, tracee);
    if (tracee->process->scan.has_leak_checker ||
        jitscope_sanitizer_is_in_program(&tracees->known_programs, tracee->process->pid, tracee->tid))
        jitscope_leak_check_expect(tracees, tracee->process);
}

_Noreturn void jitscope_timer_trace(struct jitscope_link link) {
    struct tracer *tracer = jitscope_must_allocate(1, sizeof *tracer);
    struct jitscope_tracees *tracees = &tracer->tracees;
    tracees->link = link;
    tracees->period = link.period;
    tracees->snapshotter.copies.plans = link.plans;
    TAILQ_INIT(&tracees->awake);
    jitscope_off_cpu_init(tracees);
    jitscope_seat_init(&tracer->seat);
    stand_apart(tracer);
    jitscope_scheduling_request_low_latency();

    struct jitscope_link_request request;
    if (recv(tracees->link.socket, &request, sizeof request, MSG_WAITALL) == sizeof request) {
        tracees->ticked_at = jitscope_clock_now();
        int result = jitscope_tracees_seize(tracees, &request);
        send(tracees->link.socket, &result, sizeof result, MSG_NOSIGNAL);
        if (result == 0 && request.following == JITSCOPE_FOLLOW_FROM_NOW)
            examine_program(tracees);
        if (result == 0)
            sample_until_dismissed(tracer);
        leave(tracer);
    }
    _exit(0);
}
