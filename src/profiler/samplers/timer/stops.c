/* What is done at each kind of stop of a traced thread. See ptrace(2). */
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/must.h"
#include "profiler/resolve/sample_copy.h"
#include "profiler/samplers/timer/tracees.h"

enum { SYSTEM_CALL_STOP = SIGTRAP | 0x80, EVENT_SHIFT = 16 };

static void resume(const struct jitscope_tracee *tracee, int signal) {
    ptrace(tracee->repair.stage == JITSCOPE_REPAIR_NONE ? PTRACE_CONT : PTRACE_SYSCALL, tracee->tid, NULL,
           signal);
}

static void repair(const struct jitscope_tracees *tracees, struct jitscope_tracee *tracee,
                   const struct jitscope_thread_state *state) {
    if (tracees->is_leaving)
        jitscope_repair_begin_unattended(&tracee->repair, tracee->tid, state);
    else
        jitscope_repair_begin(&tracee->repair, tracee->tid, state,
                              jitscope_meter_time_asleep(&tracee->meter));
}

static void keep_if_young(struct jitscope_tracee *tracee, const struct jitscope_trace_event *event) {
    free(tracee->last_sample);
    tracee->last_sample = NULL;
    if (!jitscope_meter_is_young(&tracee->meter))
        return;
    struct jitscope_kept_sample *kept =
        jitscope_must_have(malloc(sizeof *kept + jitscope_sample_copy_size(&event->sample)));
    kept->event = *event;
    jitscope_sample_copy(&kept->event.sample, kept->words);
    tracee->last_sample = kept;
}

/* All that can wait is done after the thread has been let go. */
static void sample_and_resume(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee,
                              const struct jitscope_thread_state *state, uint32_t periods) {
    struct jitscope_trace_event event = jitscope_tracee_event(tracee, JITSCOPE_TRACE_SAMPLE);
    event.sample = jitscope_capture_sample(&tracees->capture, tracee->tid, state);
    event.sample.measure =
        (struct jitscope_measure){JITSCOPE_STATE_USER, .duration = periods * tracees->period};
    struct jitscope_process_plan *plan = jitscope_plan_copies_find(&tracees->snapshotter.copies, event.pid);
    if (plan)
        jitscope_snapshotter_take(&tracees->snapshotter, plan, true, &tracees->room, &event);
    struct jitscope_maps_scan *scan = &tracee->process->scan;
    bool is_due = jitscope_maps_scan_is_due(scan, state->registers[JITSCOPE_REGISTER_IP], event.time);
    int maps_fd = is_due ? jitscope_procfs_open(event.pid, event.tid, "maps") : -1;
    resume(tracee, 0);
    if (is_due)
        jitscope_maps_scan_take(scan, maps_fd, &event, &tracees->link);
    jitscope_link_send(&tracees->link, &event);
    keep_if_young(tracee, &event);
}

/* Besides a tick, a thread's birth and any SIGCONT bring it here. */
static void on_interruption(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee,
                            bool was_interrupted) {
    struct jitscope_thread_state state;
    if (!jitscope_thread_state_read(tracee->tid, &state))
        return;
    if (jitscope_repair_may_be_needed(&state))
        repair(tracees, tracee, &state);
    uint32_t periods =
        was_interrupted ? jitscope_meter_weigh(&tracee->meter, tracees->period, state.in_system_call) : 0;
    if (periods > 0)
        sample_and_resume(tracees, tracee, &state, periods);
    else
        resume(tracee, 0);
}

static bool is_ignored(pid_t tid, int signal) {
    struct jitscope_thread_status status;
    if (!jitscope_procfs_status(tid, &status))
        return false;
    uint64_t bit = UINT64_C(1) << (signal - 1);
    bool by_default = signal == SIGCHLD || signal == SIGCONT || signal == SIGURG || signal == SIGWINCH;
    return (status.ignored_signals & bit) || (by_default && !(status.caught_signals & bit));
}

/* A signal that the program ignores wakes it only because it is traced. */
static void on_signal(const struct jitscope_tracees *tracees, struct jitscope_tracee *tracee, int signal) {
    struct jitscope_thread_state state;
    if (jitscope_thread_state_read(tracee->tid, &state) && jitscope_repair_may_be_needed(&state) &&
        is_ignored(tracee->tid, signal))
        repair(tracees, tracee, &state);
    else
        tracee->repair.deadline = 0;
    resume(tracee, signal);
}

static void on_creation(struct jitscope_tracees *tracees, const struct jitscope_tracee *creator) {
    unsigned long tid;
    if (ptrace(PTRACE_GETEVENTMSG, creator->tid, NULL, &tid) == 0)
        jitscope_tracees_adopt(tracees, (pid_t)tid, creator);
    resume(creator, 0);
}

/* The last chance to see a jitdump that no sample has led to. */
static void on_exiting(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee) {
    uint32_t rest = jitscope_meter_weigh_rest(&tracee->meter, tracees->period);
    /* When ticks come late, short threads would otherwise count for less than long ones. */
    if (rest > 0 && tracee->last_sample) {
        tracee->last_sample->event.sample.measure.duration = rest * tracees->period;
        jitscope_link_send(&tracees->link, &tracee->last_sample->event);
    } else if (rest > 1) {
        tracees->link.losses->samples += rest;
    }
    jitscope_tracees_notice(tracees, tracee);
    if (tracee->tid == tracee->process->pid)
        jitscope_tracees_scan_maps(tracees, tracee);
    resume(tracee, 0);
}

static void on_stop(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee, int event, int signal) {
    bool was_interrupted = tracee->is_interrupted;
    tracee->is_interrupted = false;
    if (signal == SYSTEM_CALL_STOP) {
        jitscope_repair_step(&tracee->repair, tracee->tid);
        /* This stop has used up the interruption, and only a stop of the other kind can restart a wait. */
        if (was_interrupted) {
            ptrace(PTRACE_INTERRUPT, tracee->tid, NULL, NULL);
            tracee->is_interrupted = true;
        }
        resume(tracee, 0);
        return;
    }
    jitscope_repair_withdraw(&tracee->repair, tracee->tid);
    if (event == 0)
        on_signal(tracees, tracee, signal);
    else if (event == PTRACE_EVENT_STOP && signal == SIGTRAP)
        on_interruption(tracees, tracee, was_interrupted);
    else if (event == PTRACE_EVENT_STOP) /* by job control, which lasts until a SIGCONT */
        ptrace(PTRACE_LISTEN, tracee->tid, NULL, NULL);
    else if (event == PTRACE_EVENT_EXIT)
        on_exiting(tracees, tracee);
    else
        on_creation(tracees, tracee);
}

void jitscope_tracees_serve(struct jitscope_tracees *tracees, pid_t tid, int status) {
    int event = status >> EVENT_SHIFT;
    if (WIFSTOPPED(status) && event == PTRACE_EVENT_EXEC) {
        resume(jitscope_tracees_restart(tracees, tid), 0);
    } else if (WIFSTOPPED(status)) {
        struct jitscope_tracee *tracee = jitscope_tracees_adopt(tracees, tid, NULL);
        if (tracee)
            on_stop(tracees, tracee, event, WSTOPSIG(status));
        else /* /proc could not be read */
            ptrace(PTRACE_DETACH, tid, NULL, event ? 0 : WSTOPSIG(status));
    } else if (jitscope_tracees_find(tracees, tid)) {
        jitscope_tracees_remove(tracees, jitscope_tracees_find(tracees, tid));
    }
}
