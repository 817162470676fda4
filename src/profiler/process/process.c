#include "profiler/process/process.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/must.h"

int jitscope_process_read(pid_t pid, const char *name, struct jitscope_buffer *contents) {
    char *path = jitscope_must_format("/proc/%d/%s", pid, name);
    jitscope_buffer_clear(contents);
    int result = jitscope_file_read(path, contents);
    free(path);
    return result;
}

size_t jitscope_process_read_memory(pid_t pid, uint64_t address, void *bytes, size_t size) {
    struct iovec local = {bytes, size}, remote = {(void *)(uintptr_t)address, size};
    ssize_t count = process_vm_readv(pid, &local, 1, &remote, 1, 0);
    return count < 0 ? 0 : (size_t)count;
}

uint64_t jitscope_process_cpu_time(pid_t pid) {
    clockid_t clock;
    return clock_getcpuclockid(pid, &clock) == 0 ? jitscope_clock_read(clock) : 0;
}

/* The last number on a line of /proc/PID/status: the innermost pid, or the uid that owns new files. */
static unsigned long last_number(const char *status, const char *key, unsigned long otherwise) {
    const char *line = strstr(status, key);
    if (!line)
        return otherwise;
    line += strlen(key);
    const char *tab = memrchr(line, '\t', strcspn(line, "\n"));
    return tab ? strtoul(tab, NULL, 10) : otherwise;
}

void jitscope_process_refresh(struct jitscope_process *process) {
    struct jitscope_buffer status = {0};
    if (jitscope_process_read(process->pid, "status", &status) == 0) {
        const char *text = (const char *)status.data;
        process->inner_pid = (pid_t)last_number(text, "\nNSpid:", (unsigned long)process->inner_pid);
        process->owner = (uid_t)last_number(text, "\nUid:", process->owner);
    }
    jitscope_buffer_free(&status);
}

bool jitscope_process_owns(const struct jitscope_process *process, const struct stat *status) {
    if (status->st_uid == process->owner)
        return true;
    /* It may have changed user since we last looked. */
    struct jitscope_process now = *process;
    jitscope_process_refresh(&now);
    return status->st_uid == now.owner;
}

int jitscope_process_open_folder(const struct jitscope_process *process, const char *path) {
    char *inside = jitscope_must_format("/proc/%d/root%s", process->pid, path);
    int fd = open(inside, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int result = fd < 0 ? -errno : fd;
    free(inside);
    return result;
}

/* Only the inode is compared, since overlayfs and btrfs show a device of their own. */
static bool is_mapped_file(const struct stat *status, const struct jitscope_mapping *mapping) {
    return S_ISREG(status->st_mode) && (!mapping->inode || status->st_ino == mapping->inode);
}

static int open_if_mapped(const char *path, const struct jitscope_mapping *mapping) {
    struct stat status;
    if (stat(path, &status) < 0)
        return -errno;
    if (!is_mapped_file(&status, mapping))
        return -ESTALE;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    if (fstat(fd, &status) == 0 && is_mapped_file(&status, mapping))
        return fd;
    close(fd);
    return -ESTALE;
}

/* A deleted file or a memfd can still be reached through what the process holds open. */
static int open_without_a_name(const struct jitscope_process *process,
                               const struct jitscope_mapping *mapping) {
    char *pattern = jitscope_must_format("/proc/%d/{map_files/%" PRIx64 "-%" PRIx64 ",exe,fd/*}",
                                         process->pid, mapping->start, mapping->start + mapping->size);
    glob_t paths = {0};
    glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &paths);
    int fd = -ENOENT;
    for (size_t i = 0; i < paths.gl_pathc && fd < 0; i++) {
        struct stat status;
        if (stat(paths.gl_pathv[i], &status) == 0 &&
            (status.st_dev == mapping->device || status.st_nlink == 0))
            fd = open_if_mapped(paths.gl_pathv[i], mapping);
    }
    globfree(&paths);
    free(pattern);
    return fd;
}

int jitscope_process_open_mapping(const struct jitscope_process *process,
                                  const struct jitscope_mapping *mapping) {
    if (!jitscope_mapping_has_file(mapping))
        return -ENOENT;
    if (mapping->stand_in)
        return open_if_mapped(mapping->stand_in, &(struct jitscope_mapping){0});
    char *inside = jitscope_must_format("/proc/%d/root%s", process->pid, mapping->path);
    int fd = open_if_mapped(inside, mapping);
    free(inside);
    if (fd < 0)
        fd = open_if_mapped(mapping->path, mapping);
    int nameless = fd < 0 && mapping->inode ? open_without_a_name(process, mapping) : -1;
    return nameless >= 0 ? nameless : fd;
}
