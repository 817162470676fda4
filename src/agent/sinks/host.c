#include "agent/sinks/host.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

int jitscope_held_file_take(struct jitscope_held_file *file, int fd, struct stat *status_out) {
    *file = JITSCOPE_NO_FILE;
    if (fd < 0)
        return -errno;
    /* In a host that has closed its standard streams, a stray printf must not land in our file. */
    if (fd <= STDERR_FILENO) {
        int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(fd);
        fd = moved;
    }
    if (fd < 0 || fstat(fd, status_out) < 0)
        return -EMFILE;
    *file = (struct jitscope_held_file){fd, status_out->st_dev, status_out->st_ino};
    return 0;
}

void jitscope_held_file_close(struct jitscope_held_file *file) {
    struct stat status;
    if (jitscope_held_file_check(file, &status))
        close(file->fd);
    *file = JITSCOPE_NO_FILE;
}

bool jitscope_held_file_check(const struct jitscope_held_file *file, struct stat *status_out) {
    return file->fd >= 0 && fstat(file->fd, status_out) == 0 && status_out->st_dev == file->device &&
           status_out->st_ino == file->inode;
}

int jitscope_file_size_check(uint64_t size) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur ? -EFBIG : 0;
}

void jitscope_proc_read(const char *process, const char *name, char *text, size_t size) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%s/%s", process, name);
    ssize_t length = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        length = read(fd, text, size - 1);
        close(fd);
    }
    text[length > 0 ? length : 0] = 0;
}

uint16_t jitscope_host_machine(void) {
    /* The linker's name for the ELF header of the file that we are in. */
    extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));
    return __ehdr_start.e_machine;
}

bool jitscope_library_is_collector(void *library) {
    return dlsym(library, "jitscope_is_collector") != NULL;
}
