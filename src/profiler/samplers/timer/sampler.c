/* The recorder's end of the timer sampler. docs/timer.md gives the method.
 *
 * The tracing is done by a process of its own, because a traced program waits for its tracer at each signal
 * and fork: the recorder may be busy, stopped by Ctrl-Z or killed, and the program must not notice.
 */
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/must.h"
#include "profiler/process/procfs.h"
#include "profiler/recorder/rereading.h"
#include "profiler/samplers/timer/tracer.h"

/* It takes longer only while it is finishing a system call for the program, and then needs nothing from us.
 */
enum { PARTING_MILLISECONDS = 500 };

struct timer_sampler {
    struct jitscope_sampler sampler;
    struct jitscope_link link;
    pid_t tracer;
    uint64_t missed_since; /* the start of the latest gap in the side-band records, or 0 */
    uint64_t delivered;    /* of the CPU time that the tracer has measured */
    uint64_t cpu_count;
};

static int explain_refusal(pid_t pid, enum jitscope_following following, int result,
                           struct jitscope_error *error) {
    struct jitscope_thread_status status;
    if (result == -ESRCH || !jitscope_procfs_status(pid, &status))
        return jitscope_error_set(error, result,
                                  "cannot sample process %d: it has ended, or /proc is not mounted", pid);
    if (status.tracer)
        return jitscope_error_set(
            error, result,
            "the timer sampler needs ptrace, but process %d is already traced by process %d; end "
            "that debugger or profiler first",
            pid, status.tracer);
    return jitscope_error_set(
        error, result,
        "the timer sampler needs ptrace, which was refused (%s); allow it with `sudo sysctl "
        "kernel.yama.ptrace_scope=%d` or, in a container, with --cap-add SYS_PTRACE",
        strerror(-result), following == JITSCOPE_FOLLOW_FROM_NOW ? 0 : 1);
}

static int follow(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder, pid_t pid,
                  enum jitscope_following following, struct jitscope_error *error) {
    struct timer_sampler *timer = (struct timer_sampler *)sampler;
    const struct jitscope_link_request request = {pid, following};
    uint64_t start = jitscope_clock_now();
    int result;
    jitscope_recorder_inspect(recorder, timer->link.plans);
    jitscope_accounts_open(&sampler->accounts, pid, following == JITSCOPE_FOLLOW_FROM_NOW,
                           jitscope_sampler_period(sampler));
    send(timer->link.socket, &request, sizeof request, MSG_NOSIGNAL);
    /* A seccomp filter may answer ptrace by killing the caller. */
    if (recv(timer->link.socket, &result, sizeof result, MSG_WAITALL) != sizeof result)
        result = -EPERM;
    if (result < 0)
        return explain_refusal(pid, following, result, error);
    if (following == JITSCOPE_FOLLOW_FROM_NOW)
        jitscope_recorder_reread(recorder, pid, start);
    jitscope_recorder_watch(recorder, timer->link.socket);
    return 0;
}

/* Returns whether the tracer is still there. */
static bool clear_wake_ups(const struct timer_sampler *timer) {
    char bytes[256];
    ssize_t count;
    while ((count = recv(timer->link.socket, bytes, sizeof bytes, MSG_DONTWAIT)) > 0)
        continue;
    return count < 0 && errno == EAGAIN;
}

static void deliver(struct timer_sampler *timer, struct jitscope_recorder *recorder,
                    const struct jitscope_trace_event *event) {
    if (event->kind == JITSCOPE_TRACE_SAMPLE && jitscope_state_is_on_cpu(event->sample.measure.state))
        timer->delivered += event->sample.measure.duration;
    jitscope_accounts_take(&timer->sampler.accounts, event);
    jitscope_recorder_trace(recorder, event);
}

static void take_events(struct timer_sampler *timer, struct jitscope_recorder *recorder, uint64_t now) {
    for (struct jitscope_trace_event event; jitscope_link_peek(&timer->link, &event) && event.time <= now;) {
        if (event.kind == JITSCOPE_TRACE_SAMPLE && event.sample.source == JITSCOPE_STACK_GIVEN &&
            timer->missed_since && !jitscope_recorder_find_process(recorder, event.pid))
            jitscope_recorder_reread(recorder, event.pid, timer->missed_since);
        deliver(timer, recorder, &event);
        jitscope_link_drop(&timer->link);
    }
}

static void take_losses(struct timer_sampler *timer, struct jitscope_recorder *recorder) {
    struct jitscope_trace_event lost = {.kind = JITSCOPE_TRACE_LOST,
                                        .lost_samples = atomic_exchange(&timer->link.losses->samples, 0)};
    if (lost.lost_samples)
        jitscope_recorder_trace(recorder, &lost);
    struct jitscope_measure measure = {JITSCOPE_STATE_USER,
                                       .duration = atomic_exchange(&timer->link.losses->cpu_time, 0)};
    lost = jitscope_trace_time(timer->link.losses->pid, timer->link.losses->tid, jitscope_clock_now(),
                               JITSCOPE_STACK_NONE, JITSCOPE_MARK_LOST, measure);
    if (measure.duration)
        deliver(timer, recorder, &lost);
    uint64_t since = atomic_exchange(&timer->link.losses->side_band_since, 0);
    if (since) {
        timer->missed_since = since;
        jitscope_recorder_mend_gap(recorder, since);
    }
}

/* What the program may have used since the tracer last saw all of its threads is the tracer's to give too. */
static uint64_t pending_time(const struct timer_sampler *timer) {
    uint64_t until = timer->link.progress->measured_until, measured = timer->link.progress->measured;
    uint64_t unseen = until ? (jitscope_clock_now() - until) * timer->cpu_count : 0;
    return measured - JITSCOPE_MIN(measured, timer->delivered) + unseen;
}

static uint64_t drain(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder, uint64_t now) {
    struct timer_sampler *timer = (struct timer_sampler *)sampler;
    if (!clear_wake_ups(timer))
        jitscope_recorder_note(recorder, "The timer sampler's process was killed, so the samples end early.");
    take_events(timer, recorder, now);
    take_losses(timer, recorder);
    if (jitscope_accounts_are_due(&sampler->accounts, now))
        jitscope_accounts_audit(&sampler->accounts, recorder, now, pending_time(timer));
    return now;
}

static void dismiss_tracer(const struct timer_sampler *timer) {
    shutdown(timer->link.socket, SHUT_WR);
    struct pollfd hang_up = {.fd = timer->link.socket};
    if (poll(&hang_up, 1, PARTING_MILLISECONDS) > 0)
        waitpid(timer->tracer, NULL, 0);
    close(timer->link.socket);
}

static void finish(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder) {
    struct timer_sampler *timer = (struct timer_sampler *)sampler;
    dismiss_tracer(timer);
    if (recorder) {
        take_events(timer, recorder, jitscope_clock_now());
        take_losses(timer, recorder);
        jitscope_recorder_stop_inspecting(recorder);
    }
    jitscope_accounts_close(&sampler->accounts, recorder);
    jitscope_link_unmap(&timer->link);
    free(timer);
}

static int start_tracer(struct timer_sampler *timer) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    timer->tracer = fork();
    if (timer->tracer == 0) {
        timer->link.socket = ends[1];
        timer->link.period = jitscope_sampler_period(&timer->sampler);
        timer->link.samples_waits = timer->sampler.samples_waits;
        jitscope_timer_trace(timer->link);
    }
    int result = timer->tracer < 0 ? -errno : 0;
    close(ends[1]);
    if (result < 0)
        close(ends[0]);
    timer->link.socket = ends[0];
    return result;
}

int jitscope_timer_sampler_create(const struct jitscope_sampler_options *options,
                                  struct jitscope_error *error, struct jitscope_sampler **sampler_out) {
    struct timer_sampler *timer = jitscope_must_allocate(1, sizeof *timer);
    timer->sampler = (struct jitscope_sampler){
        .name = "timer",
        .frequency = options->frequency ? options->frequency : JITSCOPE_DEFAULT_TIMER_FREQUENCY,
        .samples_waits = options->samples_waits,
        .patience = UINT64_MAX,
        .follow = follow,
        .drain = drain,
        .finish = finish};
    timer->cpu_count = (uint64_t)JITSCOPE_MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
    jitscope_link_map(&timer->link);
    int result = start_tracer(timer);
    if (result < 0) {
        jitscope_link_unmap(&timer->link);
        free(timer);
        return jitscope_error_set(error, result, "cannot start the timer sampler: %s", strerror(-result));
    }
    *sampler_out = &timer->sampler;
    return 0;
}
