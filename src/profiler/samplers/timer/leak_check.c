#include "profiler/samplers/timer/leak_check.h"

#include <sys/ptrace.h>

#include "profiler/samplers/timer/off_cpu.h"
#include "profiler/samplers/timer/payments.h"

static void interrupt_all(struct jitscope_tracees *tracees, const struct jitscope_traced_process *process) {
    for (size_t i = 0; i < tracees->list.count; i++) {
        struct jitscope_tracee *tracee = tracees->list.items[i];
        if (tracee->process == process && tracee->tid != process->leak_checker)
            jitscope_tracees_interrupt(tracees, tracee);
    }
}

void jitscope_leak_check_expect(struct jitscope_tracees *tracees, struct jitscope_traced_process *process) {
    if (process->may_check_leaks)
        return;
    process->may_check_leaks = true;
    interrupt_all(tracees, process);
}

static void detach(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee, int signal) {
    jitscope_meter_read(&tracee->meter);
    jitscope_payments_settle(tracees, tracee);
    jitscope_off_cpu_end(tracees, tracee);
    pid_t tid = tracee->tid;
    /* First, so that the recorder is likelier to find the process still there. */
    jitscope_tracees_remove(tracees, tracee, JITSCOPE_MARK_LEAK_CHECK);
    ptrace(PTRACE_DETACH, tid, NULL, signal);
}

void jitscope_leak_check_go_on(struct jitscope_tracees *tracees, pid_t pid) {
    const struct jitscope_traced_process *process =
        jitscope_table_get_pointer(&tracees->processes, (uint32_t)pid);
    if (!process || !process->leak_checker)
        return;
    /* A first thread that has exited stays until the end, and nobody can attach to it. */
    const struct jitscope_tracee *first = jitscope_tracees_find(tracees, pid);
    size_t staying = first && first->is_exiting && pid != process->leak_checker ? 2 : 1;
    struct jitscope_tracee *checker = jitscope_tracees_find(tracees, process->leak_checker);
    if (checker && process->thread_count <= staying)
        detach(tracees, checker, 0);
}

bool jitscope_leak_check_begin(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee) {
    struct jitscope_thread_state state;
    if (!tracee->process->may_check_leaks || !jitscope_thread_state_read(tracee->tid, &state) ||
        !jitscope_thread_state_clones_untraced(&state))
        return false;
    tracee->process->leak_checker = tracee->tid;
    jitscope_tracees_scan_maps(tracees, tracee);
    interrupt_all(tracees, tracee->process);
    jitscope_leak_check_go_on(tracees, tracee->process->pid);
    return true;
}

void jitscope_leak_check_let_go(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee,
                                int signal) {
    pid_t pid = tracee->process->pid;
    detach(tracees, tracee, signal);
    jitscope_leak_check_go_on(tracees, pid);
}
