#include "profiler/session/target.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/must.h"
#include "profiler/process/process.h"
#include "profiler/process/procfs.h"

/* The first thread may have exited before the others. 0 if all have. */
static pid_t find_living_thread(pid_t pid) {
    struct jitscope_thread_ids threads = jitscope_procfs_threads(pid);
    struct jitscope_thread_stat stat;
    pid_t living = 0;
    for (size_t i = 0; i < threads.list.count && !living; i++)
        if (jitscope_procfs_stat(pid, threads.list.items[i], &stat))
            living = threads.list.items[i];
    free(threads.list.items);
    return living;
}

/* The kernel guards a process's mappings as it does sampling it. */
static int check_access(pid_t pid, pid_t tid, uid_t owner, struct jitscope_error *error) {
    int fd = jitscope_procfs_open(pid, tid, "maps");
    if (fd < 0 && owner != geteuid())
        return jitscope_error_set(
            error, -EACCES,
            "process %d belongs to user %u; run jitscope as that user, or as root (in a container, "
            "with --cap-add SYS_PTRACE)",
            pid, owner);
    if (fd < 0)
        return jitscope_error_set(
            error, -EACCES,
            "process %d is protected, as after a change of user or PR_SET_DUMPABLE; run jitscope "
            "as root (in a container, with --cap-add SYS_PTRACE)",
            pid);
    struct jitscope_mappings mappings = jitscope_procfs_read_mappings(fd);
    bool has_code = mappings.list.count > 0;
    jitscope_mappings_free(&mappings);
    return has_code
               ? 0
               : jitscope_error_set(error, -EINVAL,
                                    "process %d is a kernel thread, or is exiting; choose a running program",
                                    pid);
}

static char *read_command(pid_t tid) {
    struct jitscope_buffer words = {0};
    jitscope_process_read(tid, "cmdline", &words);
    while (words.size > 0 && words.data[words.size - 1] == '\0')
        words.size--;
    for (size_t i = 0; i < words.size; i++)
        words.data[i] = words.data[i] ? words.data[i] : ' ';
    char *command = jitscope_must_format("%s", words.size ? (const char *)words.data : "");
    jitscope_buffer_free(&words);
    return command;
}

int jitscope_target_check(pid_t pid, struct jitscope_error *error, char **command_out) {
    struct jitscope_thread_status status;
    if (!jitscope_procfs_status(pid, &status)) {
        if (kill(pid, 0) == 0 || errno == EPERM)
            return jitscope_error_set(error, -EACCES,
                                      "/proc hides process %d; run jitscope as its user, or as root", pid);
        return jitscope_error_set(
            error, -ESRCH,
            "there is no process %d; it may have ended. For one in a container, give the number that "
            "`ps` shows where jitscope runs",
            pid);
    }
    if (status.pid != pid)
        return jitscope_error_set(error, -EINVAL, "%d is a thread of process %d; attach to that", pid,
                                  status.pid);
    if (pid == getpid())
        return jitscope_error_set(error, -EINVAL, "process %d is jitscope itself; choose another", pid);
    pid_t tid = find_living_thread(pid);
    if (!tid)
        return jitscope_error_set(error, -ESRCH,
                                  "process %d has ended, and is only waiting for its parent to notice", pid);
    int result = check_access(pid, tid, status.owner, error);
    if (result == 0)
        *command_out = read_command(tid);
    return result;
}
