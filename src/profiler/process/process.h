/* What the kernel tells of a profiled process, which may be gone by the time we look.
 *
 * This folder only reads: a process's identity and files here, its threads and mappings in procfs.h, and its
 * code in memory.h. Each read may fail, and none stops the process. environment.h and installation.h are for
 * a program that is yet to be launched.
 */
#ifndef JITSCOPE_PROFILER_PROCESS_PROCESS_H
#define JITSCOPE_PROFILER_PROCESS_PROCESS_H

#include <sys/stat.h>

#include "base/buffer.h"
#include "profiler/model/mapping.h"

struct jitscope_process {
    pid_t pid;
    pid_t inner_pid; /* in its own PID namespace */
    uid_t owner;
    bool map_is_ours;        /* it writes a perf map only because we asked, for us to remove */
    bool outlives_recording; /* it is being ended only because the recording is */
    uint64_t started;        /* its fork or latest exec; if that was not seen, some time before it */
};

/* Replaces `contents` with /proc/PID/NAME, followed by a NUL. Returns 0 or a negative errno. */
int jitscope_process_read(pid_t pid, const char *name, struct jitscope_buffer *contents);

/* Returns how many bytes it could read. If that is none of those asked for, errno says why. */
size_t jitscope_process_read_memory(pid_t pid, uint64_t address, void *bytes, size_t size);

/* That of all its threads, in nanoseconds; 0 if it has gone. */
uint64_t jitscope_process_cpu_time(pid_t pid);

/* Brings `inner_pid` and `owner` up to date, if the process is still there. */
void jitscope_process_refresh(struct jitscope_process *process);

/* Opens a folder as the process sees it, for use with openat. Returns it, or a negative errno. */
int jitscope_process_open_folder(const struct jitscope_process *process, const char *path);

/* Opens the regular file behind a mapping for reading, across mount namespaces. Returns it, or a negative
 * errno. */
int jitscope_process_open_mapping(const struct jitscope_process *process,
                                  const struct jitscope_mapping *mapping);

/* Whether the profiled user owns a file, so that it can be trusted although anyone may write to its folder.
 */
bool jitscope_process_owns(const struct jitscope_process *process, const struct stat *status);

#endif
