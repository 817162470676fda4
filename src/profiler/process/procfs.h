/* Threads and mappings, as /proc lists them. Any of them may be gone by the time we look. */
#ifndef JITSCOPE_PROFILER_PROCESS_PROCFS_H
#define JITSCOPE_PROFILER_PROCESS_PROCFS_H

#include "base/array.h"
#include "base/buffer.h"
#include "profiler/model/mapping.h"

struct jitscope_thread_ids {
    JITSCOPE_ARRAY(pid_t) list;
};

/* Empty if the process is gone. Free `list.items`. */
struct jitscope_thread_ids jitscope_procfs_threads(pid_t pid);

/* All processes. */
struct jitscope_thread_ids jitscope_procfs_processes(void);

/* Opens /proc/PID/task/TID/NAME. Returns it, or -1. */
int jitscope_procfs_open(pid_t pid, pid_t tid, const char *name);

struct jitscope_thread_stat {
    char name[64];
    char state;
    bool is_exiting;
    pid_t parent;
    uint64_t page_faults;
    uint64_t user_time; /* nanoseconds, in steps of 10 ms */
    uint64_t kernel_time;
    uint64_t children_user_time; /* of those that its process has waited for, with theirs */
    uint64_t children_kernel_time;
    uint64_t started;     /* on our clock, and never too late */
    uint64_t start_ticks; /* the same as /proc gives it, from boot */
    uint64_t mapped_size; /* of all the process's mappings */
    int cpu;              /* on which it last ran */
};

/* Reads an open `stat` file again. Fails once the thread has exited. */
bool jitscope_procfs_read_stat(int fd, struct jitscope_thread_stat *stat_out);
bool jitscope_procfs_stat(pid_t pid, pid_t tid, struct jitscope_thread_stat *stat_out);

/* The same for the first thread, but with the times of all. Fails only once the process has been reaped. */
bool jitscope_procfs_process_stat(pid_t pid, struct jitscope_thread_stat *stat_out);

/* The scheduler's counts, in nanoseconds. They leave out what a hypervisor took. */
struct jitscope_schedule {
    uint64_t cpu_time;    /* up to a kernel tick old while the thread is on a CPU */
    uint64_t queued_time; /* spent waiting for a CPU, up to its latest arrival */
    uint64_t arrivals;    /* how often it has been given a CPU */
};

/* Reads an open `schedstat` file again. Some kernels have none, or one with only zeros. */
bool jitscope_procfs_read_schedule(int fd, struct jitscope_schedule *schedule_out);
bool jitscope_procfs_schedule(pid_t pid, pid_t tid, struct jitscope_schedule *schedule_out);

/* Only the `queued_time` of an open `schedstat` file, or 0. */
uint64_t jitscope_procfs_read_queued_time(int fd);

struct jitscope_blocked_place {
    int64_t call; /* the system call's number, or -1 as in a page fault */
    uint64_t arguments[6];
    uint64_t stack_pointer;
    uint64_t address;
};

/* Where a thread is blocked, which it does not disturb. Returns 0; -EAGAIN if it is running or runnable; or
   another negative errno, as for a thread that we may not trace. */
int jitscope_procfs_blocked_place(pid_t pid, pid_t tid, struct jitscope_blocked_place *place_out);

/* The time that a hypervisor has taken from all of this machine's CPUs. */
uint64_t jitscope_procfs_stolen_time(void);

struct jitscope_thread_status {
    pid_t pid;
    pid_t parent;
    pid_t tracer; /* or 0 */
    uid_t owner;
    uid_t effective_user;
    gid_t effective_group;
    bool gains_no_privileges;
    uint64_t permitted_capabilities;
    uint64_t ignored_signals; /* bit 0 is signal 1 */
    uint64_t caught_signals;
};

bool jitscope_procfs_status(pid_t tid, struct jitscope_thread_status *status_out);

struct jitscope_mappings {
    JITSCOPE_ARRAY(struct jitscope_mapping) list; /* by address */
    struct jitscope_buffer text;                  /* which the paths point into */
};

/* The executable mappings in a `maps` file, which it closes. There are none if `fd` is -1. */
struct jitscope_mappings jitscope_procfs_read_mappings(int fd);
void jitscope_mappings_free(struct jitscope_mappings *mappings);

/* The mapping that holds an address, or NULL. */
const struct jitscope_mapping *jitscope_mappings_find(const struct jitscope_mappings *mappings,
                                                      uint64_t address);

#endif
