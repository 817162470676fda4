#include "profiler/samplers/timer/tracees.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/must.h"

enum {
    OPTIONS = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC |
              PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD
};

struct jitscope_trace_event jitscope_tracee_event(const struct jitscope_tracee *tracee,
                                                  enum jitscope_trace_kind kind) {
    return (struct jitscope_trace_event){
        .kind = kind, .time = jitscope_clock_now(), .pid = tracee->process->pid, .tid = tracee->tid};
}

struct jitscope_tracee *jitscope_tracees_find(const struct jitscope_tracees *tracees, pid_t tid) {
    return jitscope_table_get_pointer(&tracees->by_tid, (uint32_t)tid);
}

static struct jitscope_traced_process *join_process(struct jitscope_tracees *tracees, pid_t pid) {
    struct jitscope_traced_process *process = jitscope_table_get_pointer(&tracees->processes, (uint32_t)pid);
    if (!process) {
        process = jitscope_must_allocate(1, sizeof *process);
        process->pid = pid;
        TAILQ_INIT(&process->dormant);
        jitscope_must_succeed(jitscope_table_put(&tracees->processes, (uint32_t)pid, (uintptr_t)process));
    }
    process->thread_count++;
    return process;
}

static struct jitscope_tracee *add(struct jitscope_tracees *tracees, pid_t pid, pid_t tid) {
    struct jitscope_tracee *tracee = jitscope_must_allocate(1, sizeof *tracee);
    tracee->tid = tid;
    tracee->index = tracees->list.count;
    tracee->process = join_process(tracees, pid);
    JITSCOPE_MUST_APPEND(&tracees->list, tracee);
    TAILQ_INSERT_TAIL(&tracees->awake, tracee, queue);
    tracees->awake_count++;
    jitscope_must_succeed(jitscope_table_put(&tracees->by_tid, (uint32_t)tid, (uintptr_t)tracee));
    jitscope_meter_open(&tracee->meter, pid, tid);
    tracee->meter.tallies[0] = &tracees->measured;
    tracee->meter.tallies[1] = &tracee->process->measured;
    tracee->meter.looked_at = tracees->ticked_at;
    tracee->noticed = tracee->meter.stat;
    tracee->watch = jitscope_wait_watch_begin(pid, tid, jitscope_clock_now(), tracee->meter.latest);
    return tracee;
}

/* For a thread whose CPU time so far is not to be recorded. */
static struct jitscope_tracee *add_running(struct jitscope_tracees *tracees, pid_t pid, pid_t tid) {
    struct jitscope_tracee *tracee = add(tracees, pid, tid);
    jitscope_meter_forgive(&tracee->meter);
    tracees->measured -= tracee->meter.latest.cpu_time;
    tracee->watch = jitscope_wait_watch_begin(pid, tid, jitscope_clock_now(), tracee->meter.latest);
    return tracee;
}

static void forget(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee) {
    struct jitscope_traced_process *process = tracee->process;
    jitscope_tracees_end_interruption(tracees, tracee);
    jitscope_tracees_set_dormant(tracees, tracee, false);
    TAILQ_REMOVE(&tracees->awake, tracee, queue);
    tracees->awake_count--;
    if (--process->thread_count == 0) {
        jitscope_table_remove(&tracees->processes, (uint32_t)process->pid);
        jitscope_mappings_free(&process->scan.known);
        free(process);
    }
    struct jitscope_tracee *last = tracees->list.items[--tracees->list.count];
    tracees->list.items[last->index = tracee->index] = last;
    jitscope_table_remove(&tracees->by_tid, (uint32_t)tracee->tid);
    jitscope_meter_close(&tracee->meter);
    free(tracee);
}

/* Whether the kernel has begun to trace a living thread for us. */
static bool is_ours(pid_t tid, struct jitscope_thread_status *status_out) {
    struct jitscope_thread_stat stat;
    return jitscope_procfs_status(tid, status_out) && status_out->tracer == getpid() &&
           jitscope_procfs_stat(status_out->pid, tid, &stat);
}

static int seize_thread(struct jitscope_tracees *tracees, const struct jitscope_link_request *request,
                        pid_t tid) {
    if (ptrace(PTRACE_SEIZE, tid, NULL, OPTIONS) == 0) {
        if (request->following == JITSCOPE_FOLLOW_FROM_EXEC)
            add(tracees, request->pid, tid)->process->awaits_exec = true;
        else
            add_running(tracees, request->pid, tid);
        return 0;
    }
    int result = -errno;
    struct jitscope_thread_status status;
    struct jitscope_thread_stat stat;
    return is_ours(tid, &status) || !jitscope_procfs_stat(request->pid, tid, &stat) ? 0 : result;
}

/* A thread that is not yet traced may start another, so this goes on until a pass finds none. */
int jitscope_tracees_seize(struct jitscope_tracees *tracees, const struct jitscope_link_request *request) {
    int result = 0;
    for (size_t known = SIZE_MAX; known != tracees->list.count && result == 0;) {
        known = tracees->list.count;
        struct jitscope_thread_ids threads = jitscope_procfs_threads(request->pid);
        for (size_t i = 0; i < threads.list.count && result == 0; i++)
            if (!jitscope_tracees_find(tracees, threads.list.items[i]))
                result = seize_thread(tracees, request, threads.list.items[i]);
        free(threads.list.items);
    }
    return result == 0 && tracees->list.count == 0 ? -ESRCH : result;
}

static void send_name(struct jitscope_tracees *tracees, const struct jitscope_tracee *tracee,
                      enum jitscope_trace_kind kind) {
    struct jitscope_trace_event event = jitscope_tracee_event(tracee, kind);
    event.name = tracee->meter.stat.name;
    jitscope_link_send(&tracees->link, &event);
}

struct jitscope_tracee *jitscope_tracees_adopt(struct jitscope_tracees *tracees, pid_t tid,
                                               const struct jitscope_tracee *creator) {
    struct jitscope_tracee *tracee = jitscope_tracees_find(tracees, tid);
    struct jitscope_thread_status status;
    if (tracee || !is_ours(tid, &status))
        return tracee;
    bool is_process = status.pid == tid;
    if (!creator)
        creator = jitscope_tracees_find(tracees, is_process ? status.parent : status.pid);
    /* The child inherits the parent's jitdump, which the recorder must therefore know of by now. */
    if (creator && is_process)
        jitscope_tracees_scan_maps(tracees, creator);
    tracee = add(tracees, status.pid, tid);
    if (creator) {
        tracee->process->may_check_leaks |= creator->process->may_check_leaks;
        struct jitscope_trace_event fork = jitscope_tracee_event(tracee, JITSCOPE_TRACE_FORK);
        fork.parent.pid = creator->process->pid;
        fork.parent.tid = creator->tid;
        jitscope_link_send(&tracees->link, &fork);
    }
    send_name(tracees, tracee, creator ? JITSCOPE_TRACE_RENAME : JITSCOPE_TRACE_PRESENT);
    return tracee;
}

static void take_first_place(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee) {
    jitscope_table_remove(&tracees->by_tid, (uint32_t)tracee->tid);
    tracee->tid = tracee->watch.tid = tracee->process->pid;
    jitscope_must_succeed(jitscope_table_put(&tracees->by_tid, (uint32_t)tracee->tid, (uintptr_t)tracee));
}

struct jitscope_tracee *jitscope_tracees_restart(struct jitscope_tracees *tracees, pid_t pid,
                                                 struct jitscope_tracee *survivor) {
    for (size_t i = tracees->list.count; i-- > 0;)
        if (tracees->list.items[i]->process->pid == pid && tracees->list.items[i] != survivor)
            forget(tracees, tracees->list.items[i]);
    struct jitscope_tracee *tracee = survivor ? survivor : add_running(tracees, pid, pid);
    struct jitscope_traced_process *process = tracee->process;
    if (tracee->tid != pid)
        take_first_place(tracees, tracee);
    jitscope_mappings_free(&process->scan.known);
    process->scan = (struct jitscope_maps_scan){0};
    process->awaits_exec = process->is_exiting = process->may_check_leaks = false;
    process->leak_checker = 0;
    tracee->repair = (struct jitscope_repair){0};
    jitscope_meter_read_stat(&tracee->meter);
    tracee->noticed = tracee->meter.stat;
    send_name(tracees, tracee, JITSCOPE_TRACE_EXEC);
    return tracee;
}

void jitscope_tracees_remove(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee,
                             enum jitscope_mark cause) {
    struct jitscope_trace_event exit = jitscope_tracee_event(tracee, JITSCOPE_TRACE_EXIT);
    exit.cause = cause;
    jitscope_link_send(&tracees->link, &exit);
    forget(tracees, tracee);
}

void jitscope_tracees_set_dormant(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee,
                                  bool is_dormant) {
    if (is_dormant && !tracee->is_dormant) {
        TAILQ_REMOVE(&tracees->awake, tracee, queue);
        TAILQ_INSERT_HEAD(&tracee->process->dormant, tracee, queue);
        tracees->awake_count--;
    } else if (!is_dormant && tracee->is_dormant) {
        TAILQ_REMOVE(&tracee->process->dormant, tracee, queue);
        TAILQ_INSERT_TAIL(&tracees->awake, tracee, queue);
        tracees->awake_count++;
    }
    tracee->is_dormant = is_dormant;
}

void jitscope_tracees_interrupt(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee) {
    if (tracee->is_interrupted || tracee->is_exiting || ptrace(PTRACE_INTERRUPT, tracee->tid, NULL, NULL) < 0)
        return;
    tracee->is_interrupted = true;
    tracees->interrupted_count++;
}

bool jitscope_tracees_end_interruption(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee) {
    bool was_interrupted = tracee->is_interrupted;
    tracees->interrupted_count -= was_interrupted;
    tracee->is_interrupted = false;
    return was_interrupted;
}

void jitscope_tracee_resume(const struct jitscope_tracee *tracee, int signal) {
    ptrace(jitscope_tracee_stops_at_calls(tracee) ? PTRACE_SYSCALL : PTRACE_CONT, tracee->tid, NULL, signal);
}

void jitscope_tracees_notice(struct jitscope_tracees *tracees, struct jitscope_tracee *tracee) {
    const struct jitscope_thread_stat *stat = &tracee->meter.stat;
    if (strcmp(stat->name, tracee->noticed.name) != 0)
        send_name(tracees, tracee, JITSCOPE_TRACE_RENAME);
    if (stat->mapped_size != tracee->noticed.mapped_size || stat->page_faults != tracee->noticed.page_faults)
        tracee->process->scan.may_be_stale = true;
    tracee->process->scan.has_resized |= stat->mapped_size != tracee->noticed.mapped_size;
    tracee->noticed = *stat;
}

void jitscope_tracees_scan_maps(struct jitscope_tracees *tracees, const struct jitscope_tracee *tracee) {
    struct jitscope_trace_event cause = jitscope_tracee_event(tracee, JITSCOPE_TRACE_MAPPING);
    if (!tracee->process->awaits_exec)
        jitscope_maps_scan_take(&tracee->process->scan, jitscope_procfs_open(cause.pid, cause.tid, "maps"),
                                &cause, &tracees->link);
}
