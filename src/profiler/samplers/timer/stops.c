#include "profiler/samplers/timer/stops.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "profiler/samplers/timer/leak_check.h"
#include "profiler/samplers/timer/off_cpu.h"
#include "profiler/samplers/timer/payments.h"
#include "profiler/samplers/timer/sanitizer.h"
#include "profiler/samplers/timer/set_id.h"

enum { SYSTEM_CALL_STOP = SIGTRAP | 0x80, EVENT_SHIFT = 16 };

static void repair(const struct jitscope_tracees *tracees, struct jitscope_tracee *tracee,
                   const struct jitscope_thread_state *state) {
    if (tracees->is_leaving)
        jitscope_repair_begin_unattended(&tracee->repair, tracee->tid, state);
    else
        jitscope_repair_begin(&tracee->repair, tracee->tid, state,
                              jitscope_meter_time_asleep(&tracee->meter));
}

static bool awaits_sample(const struct jitscope_tracees *tracees, const struct jitscope_tracee *tracee) {
    return tracee->found_running && !tracees->is_leaving;
}

static void rest_and_resume(struct jitscope_tracee *tracee, int signal) {
    jitscope_meter_rest(&tracee->meter);
    jitscope_tracee_resume(tracee, signal);
}

static enum jitscope_catch_place place_of(const struct jitscope_thread_state *state) {
    if (state->in_system_call)
        return JITSCOPE_CAUGHT_IN_CALL;
    return state->may_be_in_fault ? JITSCOPE_CAUGHT_IN_FAULT : JITSCOPE_CAUGHT_IN_OWN_CODE;
}

/* Besides a tick, a thread's birth and any SIGCONT bring it here. */
static void on_interruption(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee) {
    struct jitscope_thread_state state;
    if (!jitscope_thread_state_read(tracee->tid, &state))
        return;
    if (jitscope_repair_may_be_needed(&state))
        repair(tracees, tracee, &state);
    if (awaits_sample(tracees, tracee))
        jitscope_payments_sample(tracees, tracee, &state, place_of(&state));
    else
        rest_and_resume(tracee, 0);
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
    rest_and_resume(tracee, signal);
}

/* The stop within a fork or an exit uses up an interruption, so it has to give the sample too. */
static void resume_long_call(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee) {
    struct jitscope_thread_state state;
    if (awaits_sample(tracees, tracee) && jitscope_thread_state_read(tracee->tid, &state))
        jitscope_payments_sample(tracees, tracee, &state,
                                 state.in_system_call ? JITSCOPE_CAUGHT_IN_LONG_CALL : place_of(&state));
    else
        rest_and_resume(tracee, 0);
}

static void adopt_child(struct jitscope_tracees *tracees, const struct jitscope_tracee *creator) {
    unsigned long tid;
    if (ptrace(PTRACE_GETEVENTMSG, creator->tid, NULL, &tid) == 0)
        jitscope_tracees_adopt(tracees, (pid_t)tid, creator);
}

/* The last chance to see a jitdump that no sample has led to. */
static void on_exiting(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee) {
    tracee->is_exiting = true;
    jitscope_meter_read_stat(&tracee->meter);
    jitscope_tracees_notice(tracees, tracee);
    if (tracee->tid == tracee->process->pid) {
        tracee->process->is_exiting = true;
        jitscope_tracees_scan_maps(tracees, tracee);
    }
    resume_long_call(tracees, tracee);
    jitscope_payments_settle(tracees, tracee);
    jitscope_off_cpu_end(tracees, tracee);
    jitscope_leak_check_go_on(tracees, tracee->process->pid);
}

/* A process's last thread frees its memory after its last stop, which can take long. */
static void on_death(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee) {
    jitscope_meter_read(&tracee->meter);
    if (!tracee->is_exiting) {
        jitscope_payments_settle(tracees, tracee);
        jitscope_off_cpu_end(tracees, tracee);
    }
    bool ends_process = tracee->process->is_exiting;
    jitscope_payments_add_kernel_time(
        tracees, tracee, ends_process ? JITSCOPE_MARK_EXIT : JITSCOPE_MARK_KERNEL,
        ends_process ? 0 : SYS_exit + 1, jitscope_meter_collect(&tracee->meter, 0));
}

static bool let_go_for_privileges(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee) {
    pid_t pid = tracee->tid;
    if (!jitscope_set_id_repeat_exec(pid)) {
        struct jitscope_trace_event note = jitscope_tracee_event(tracee, JITSCOPE_TRACE_NOTE);
        note.sentence =
            "A set-user-ID program ran without its privileges, because the timer sampler traced it.";
        jitscope_link_send(&tracees->link, &note);
        return false;
    }
    jitscope_tracees_remove(tracees, tracee, JITSCOPE_MARK_SET_ID);
    ptrace(PTRACE_DETACH, pid, NULL, NULL);
    return true;
}

static void on_exec(struct jitscope_tracees *tracees, pid_t pid) {
    unsigned long former_tid = (unsigned long)pid;
    ptrace(PTRACE_GETEVENTMSG, pid, NULL, &former_tid);
    struct jitscope_tracee *tracee = jitscope_tracees_find(tracees, (pid_t)former_tid);
    uint64_t in_exec = 0;
    if (tracee) {
        jitscope_tracees_end_interruption(tracees, tracee);
        if (tracee->tid != pid)
            jitscope_meter_reopen(&tracee->meter, pid);
        if (!tracee->found_running)
            jitscope_meter_rest(&tracee->meter);
        in_exec = jitscope_payments_end_program(tracees, tracee);
        jitscope_off_cpu_end(tracees, tracee);
    }
    tracee = jitscope_tracees_restart(tracees, pid, tracee);
    tracee->found_running = 0;
    jitscope_payments_add_kernel_time(tracees, tracee, JITSCOPE_MARK_KERNEL, SYS_execve + 1, in_exec);
    if (jitscope_set_id_was_withheld(pid) && let_go_for_privileges(tracees, tracee))
        return;
    tracee->process->may_check_leaks = jitscope_sanitizer_is_in_program(&tracees->known_programs, pid, pid);
    jitscope_off_cpu_begin(tracee);
    jitscope_tracee_resume(tracee, 0);
}

static void on_system_call(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee,
                           bool was_interrupted) {
    if (tracee->repair.stage != JITSCOPE_REPAIR_NONE)
        jitscope_repair_step(&tracee->repair, tracee->tid);
    else if (!tracee->process->leak_checker && jitscope_leak_check_begin(tracees, tracee))
        return;
    /* This stop has used up the interruption, and only a stop of the other kind can restart a wait. */
    if (was_interrupted)
        jitscope_tracees_interrupt(tracees, tracee);
    jitscope_tracee_resume(tracee, 0);
}

/* A transfer is left short, as the leak check's own stop is about to leave it. It might never finish. */
static void let_go(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee, int event, int signal) {
    struct jitscope_thread_state state;
    if (event == PTRACE_EVENT_STOP && signal == SIGTRAP && jitscope_thread_state_read(tracee->tid, &state) &&
        jitscope_repair_may_be_needed(&state) && state.result < 0)
        jitscope_repair_begin_unattended(&tracee->repair, tracee->tid, &state);
    jitscope_leak_check_let_go(tracees, tracee, event == 0 ? signal : 0);
}

static void on_stop(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee, int event, int signal) {
    bool was_interrupted = jitscope_tracees_end_interruption(tracees, tracee);
    if (signal == SYSTEM_CALL_STOP) {
        on_system_call(tracees, tracee, was_interrupted);
        return;
    }
    jitscope_repair_withdraw(&tracee->repair, tracee->tid);
    jitscope_tracees_set_dormant(tracees, tracee, false);
    if (event != 0 && event != PTRACE_EVENT_STOP && event != PTRACE_EVENT_EXIT)
        adopt_child(tracees, tracee);
    if (tracee->process->leak_checker && event != PTRACE_EVENT_EXIT) {
        let_go(tracees, tracee, event, signal);
        return;
    }
    pid_t tid = tracee->tid;
    tracee->is_suspended = event == PTRACE_EVENT_STOP && signal != SIGTRAP;
    if (tracee->is_suspended) /* until a SIGCONT */
        ptrace(PTRACE_LISTEN, tid, NULL, NULL);
    else if (event == 0)
        on_signal(tracees, tracee, signal);
    else if (event == PTRACE_EVENT_STOP)
        on_interruption(tracees, tracee);
    else if (event == PTRACE_EVENT_EXIT)
        on_exiting(tracees, tracee);
    else
        resume_long_call(tracees, tracee);
    tracee = jitscope_tracees_find(tracees, tid);
    if (tracee)
        tracee->found_running = 0;
}

static void serve(struct jitscope_tracees *tracees, pid_t tid, int status) {
    int event = status >> EVENT_SHIFT;
    struct jitscope_tracee *tracee = jitscope_tracees_find(tracees, tid);
    if (WIFSTOPPED(status) && event == PTRACE_EVENT_EXEC) {
        on_exec(tracees, tid);
    } else if (WIFSTOPPED(status)) {
        tracee = jitscope_tracees_adopt(tracees, tid, NULL);
        if (tracee)
            on_stop(tracees, tracee, event, WSTOPSIG(status));
        else /* /proc could not be read */
            ptrace(PTRACE_DETACH, tid, NULL, event ? 0 : WSTOPSIG(status));
    } else if (tracee) {
        pid_t pid = tracee->process->pid;
        jitscope_tracees_remove(tracees, tracee, JITSCOPE_MARK_NONE);
        jitscope_leak_check_go_on(tracees, pid);
    }
}

/* A dead thread's counts can be read until it is waited for. */
bool jitscope_stops_serve(struct jitscope_tracees *tracees, pid_t tid) {
    siginfo_t next = {0};
    if (waitid(tid ? P_PID : P_ALL, (id_t)tid, &next, WEXITED | __WALL | WNOHANG | WNOWAIT) < 0 ||
        !next.si_pid)
        return false;
    struct jitscope_tracee *tracee = jitscope_tracees_find(tracees, next.si_pid);
    if (tracee && next.si_code != CLD_TRAPPED && next.si_code != CLD_STOPPED)
        on_death(tracees, tracee);
    int status;
    if (waitpid(next.si_pid, &status, __WALL | WNOHANG) > 0)
        serve(tracees, next.si_pid, status);
    return true;
}
