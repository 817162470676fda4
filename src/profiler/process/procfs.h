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

/* Opens /proc/PID/task/TID/NAME. Returns it, or -1. */
int jitscope_procfs_open(pid_t pid, pid_t tid, const char *name);

struct jitscope_thread_stat {
    char name[64];
    char state;
    uint64_t page_faults;
    uint64_t user_time; /* nanoseconds, in steps of 10 ms */
    uint64_t kernel_time;
    uint64_t started;     /* on our clock, and never too late */
    uint64_t start_ticks; /* the same as /proc gives it, from boot */
    uint64_t mapped_size; /* of all the process's mappings */
};

/* Reads an open `stat` file again. Fails once the thread has exited. */
bool jitscope_procfs_read_stat(int fd, struct jitscope_thread_stat *stat_out);
bool jitscope_procfs_stat(pid_t pid, pid_t tid, struct jitscope_thread_stat *stat_out);

struct jitscope_thread_status {
    pid_t pid;
    pid_t parent;
    pid_t tracer; /* or 0 */
    uid_t owner;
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
