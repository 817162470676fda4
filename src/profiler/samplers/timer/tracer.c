#include "profiler/samplers/timer/tracer.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/must.h"
#include "profiler/samplers/scheduling.h"
#include "profiler/samplers/timer/tracees.h"

/* Threads that have slept this long are looked at in turn, a few at each tick. */
#define DORMANT_AFTER (100 * JITSCOPE_MILLISECOND)

#define PROMPT_STOP (100 * JITSCOPE_MICROSECOND)

enum {
    DORMANT_FOR_EACH_TICK = 32,
    /* Ticks slow down, and samples weigh more, before looking at threads takes more of a CPU than one in
       this. */
    LEAST_SPACING = 10,
};

struct tracer {
    struct jitscope_tracees tracees;
    int signal_fd;
    uint64_t tick_count;
    uint64_t next_tick;
};

/* Out of reach of the terminal's signals and of `pkill jitscope`, and holding none of the user's pipes open.
 */
static void stand_apart(struct tracer *tracer) {
    setsid();
    prctl(PR_SET_NAME, "timer-sampler");
    tracer->tracees.link.socket = dup2(tracer->tracees.link.socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);

    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    tracer->signal_fd = signalfd(-1, &signals, SFD_NONBLOCK);
}

static void interrupt(struct jitscope_tracee *tracee) {
    tracee->is_interrupted = ptrace(PTRACE_INTERRUPT, tracee->tid, NULL, NULL) == 0;
}

static void look_at(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee, uint64_t now) {
    if (tracee->is_interrupted || tracee->repair.stage != JITSCOPE_REPAIR_NONE ||
        tracee->process->awaits_exec)
        return;
    if (jitscope_meter_is_running(&tracee->meter, now))
        interrupt(tracee);
    /* Judged only at a look, or a late tick would take every busy thread for a sleeping one. */
    tracee->is_dormant = tracee->meter.last_active + DORMANT_AFTER <= now;
    jitscope_tracees_notice(tracees, tracee);
}

/* Intervals vary at random about the period, so that no program can keep step with them. */
static uint64_t next_interval(const struct tracer *tracer, uint64_t cost) {
    uint64_t period = JITSCOPE_MAX(tracer->tracees.period, cost * LEAST_SPACING);
    return period / 2 + jitscope_hash_u64(tracer->tick_count) % period;
}

static void tick(struct tracer *tracer, uint64_t now) {
    struct jitscope_tracees *tracees = &tracer->tracees;
    uint64_t start = jitscope_clock_read(CLOCK_THREAD_CPUTIME_ID);
    /* Where hundreds of busy threads keep us from a CPU, a turn could take minutes to come round. */
    bool is_overdue = now - tracer->next_tick >= DORMANT_AFTER;
    size_t turns = is_overdue ? 1 : tracees->list.count / DORMANT_FOR_EACH_TICK + 1;
    size_t turn = tracer->tick_count++ % turns;
    for (size_t i = 0; i < tracees->list.count; i++) {
        struct jitscope_tracee *tracee = tracees->list.items[i];
        if (!tracee->is_dormant || i % turns == turn)
            look_at(tracees, tracee, now);
    }
    uint64_t interval = next_interval(tracer, jitscope_clock_read(CLOCK_THREAD_CPUTIME_ID) - start);
    tracer->next_tick = (tracer->next_tick + interval > now ? tracer->next_tick : now) + interval;
}

/* No more than one round, so that threads which stop all the time cannot keep the ticks away. Returns whether
   that was all. */
static bool serve_stops(struct tracer *tracer) {
    struct signalfd_siginfo signal;
    TEMP_FAILURE_RETRY(read(tracer->signal_fd, &signal, sizeof signal));
    for (size_t left = tracer->tracees.list.count + 1; left > 0; left--) {
        int status;
        pid_t tid = waitpid(-1, &status, __WALL | WNOHANG);
        if (tid <= 0)
            return true;
        jitscope_tracees_serve(&tracer->tracees, tid, status);
    }
    return false;
}

static bool is_awaited(const struct jitscope_tracees *tracees) {
    for (size_t i = 0; i < tracees->list.count; i++)
        if (tracees->list.items[i]->is_interrupted)
            return true;
    return false;
}

/* A running thread stops within microseconds. It would stay stopped for far longer if we had to be woken. */
static void serve_prompt_stops(struct tracer *tracer) {
    uint64_t deadline = jitscope_clock_now() + PROMPT_STOP;
    while (is_awaited(&tracer->tracees) && jitscope_clock_now() < deadline) {
        sched_yield();
        serve_stops(tracer);
    }
}

static void sample_until_dismissed(struct tracer *tracer) {
    struct pollfd watched[] = {{tracer->tracees.link.socket, POLLIN, 0}, {tracer->signal_fd, POLLIN, 0}};
    tracer->next_tick = jitscope_clock_now();
    while (!watched[0].revents) {
        bool is_idle = serve_stops(tracer);
        uint64_t now = jitscope_clock_now();
        if (now >= tracer->next_tick) {
            tick(tracer, now);
            serve_prompt_stops(tracer);
        }
        uint64_t wait =
            is_idle ? tracer->next_tick - JITSCOPE_MIN(jitscope_clock_now(), tracer->next_tick) : 0;
        ppoll(watched, JITSCOPE_COUNT_OF(watched),
              &(struct timespec){(time_t)(wait / JITSCOPE_SECOND), (long)(wait % JITSCOPE_SECOND)}, NULL);
    }
}

static bool is_needed(const struct jitscope_tracees *tracees) {
    for (size_t i = 0; i < tracees->list.count; i++)
        if (tracees->list.items[i]->is_interrupted ||
            tracees->list.items[i]->repair.stage != JITSCOPE_REPAIR_NONE)
            return true;
    return false;
}

/* Our exit lets every thread go without disturbing it, once none is about to stop or is in a call of ours. */
static void leave(struct tracer *tracer) {
    struct jitscope_tracees *tracees = &tracer->tracees;
    tracees->is_leaving = true;
    for (size_t i = 0; i < tracees->list.count; i++) {
        struct jitscope_tracee *tracee = tracees->list.items[i];
        tracees->link.losses->samples += jitscope_meter_count_missed(&tracee->meter, tracees->period);
        if (jitscope_repair_is_waiting(&tracee->repair))
            interrupt(tracee);
    }
    for (bool is_idle = serve_stops(tracer); is_needed(tracees); is_idle = serve_stops(tracer))
        poll(&(struct pollfd){tracer->signal_fd, POLLIN, 0}, 1, is_idle ? -1 : 0);
}

_Noreturn void jitscope_timer_trace(struct jitscope_link link) {
    struct tracer *tracer = jitscope_must_allocate(1, sizeof *tracer);
    tracer->tracees.link = link;
    tracer->tracees.period = link.period;
    tracer->tracees.snapshotter.copies.plans = link.plans;
    stand_apart(tracer);
    jitscope_scheduling_request_low_latency();

    struct jitscope_link_request request;
    int socket = tracer->tracees.link.socket;
    if (recv(socket, &request, sizeof request, MSG_WAITALL) == sizeof request) {
        int result = jitscope_tracees_seize(&tracer->tracees, &request);
        send(socket, &result, sizeof result, MSG_NOSIGNAL);
        if (result == 0)
            sample_until_dismissed(tracer);
        leave(tracer);
    }
    _exit(0);
}
