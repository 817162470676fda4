#include "profiler/session/destination_name.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/must.h"
#include "base/text.h"
#include "format/file_guard.h"

#define EXTENSION ".rec"

/* NFS knows no RENAME_NOREPLACE, and FAT no links. */
static int rename_if_free(const char *from, const char *to) {
    int result = renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);
    if (result == 0 || errno != EINVAL)
        return result;
    return link(from, to) < 0 ? -1 : unlink(from);
}

static char *numbered(const char *path, unsigned number) {
    size_t stem = strlen(path) - (jitscope_text_ends_with(path, EXTENSION) ? strlen(EXTENSION) : 0);
    return jitscope_must_format("%.*s.%u%s", (int)stem, path, number, path + stem);
}

char *jitscope_destination_name_take(const char *file, const char *path) {
    char *name = jitscope_must_format("%s", path);
    for (unsigned number = 2; rename_if_free(file, name) < 0; number++) {
        int cause = errno;
        free(name);
        errno = cause;
        if (cause != EEXIST)
            return NULL;
        name = numbered(path, number);
    }
    return name;
}

static bool is_recording_itself(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           jitscope_file_kind_of(path) == JITSCOPE_FILE_RECORDING;
}

/* NFS gives the lock only to a writer. */
static int open_for_locking(const char *path) {
    return open(path, (access(path, W_OK) == 0 ? O_RDWR : O_RDONLY) | O_NONBLOCK | O_CLOEXEC);
}

/* On success `fd` holds the lock, so no other run moves the same file. */
static bool is_left_from_earlier(int fd, const char *path, uint64_t since) {
    struct stat opened, named;
    if ((flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) || fstat(fd, &opened) < 0 ||
        stat(path, &named) < 0 || opened.st_ino != named.st_ino)
        return false;
    uint64_t written = jitscope_clock_nanoseconds(opened.st_mtim);
    return written < since || written > jitscope_clock_read(CLOCK_REALTIME);
}

/* Under `xargs -P` or `make -j`, the run that had the name may have ended while its fellows go on. */
static bool has_overlapping_fellow(const char *path, uint64_t since) {
    bool exists = true, overlaps = false;
    for (unsigned number = 2; exists && !overlaps; number++) {
        char *name = numbered(path, number);
        int fd = open_for_locking(name);
        exists = fd >= 0;
        overlaps = exists && !is_left_from_earlier(fd, name, since);
        if (exists)
            close(fd);
        free(name);
    }
    return overlaps;
}

static struct jitscope_predecessor move_aside(const char *path) {
    struct jitscope_predecessor predecessor = {.is_recording = is_recording_itself(path)};
    char *old_path = jitscope_must_format("%s" JITSCOPE_OLD_SUFFIX, path);
    char *waiting_path = jitscope_must_format("%s.tmp", old_path);
    if (predecessor.is_recording && is_recording_itself(old_path) && access(old_path, W_OK) == 0)
        predecessor.older_path = jitscope_destination_name_take(old_path, waiting_path);
    free(waiting_path);
    predecessor.path = jitscope_destination_name_take(path, old_path);
    free(old_path);
    if (!predecessor.path)
        jitscope_predecessor_restore(&predecessor, path);
    return predecessor;
}

struct jitscope_predecessor jitscope_predecessor_move_aside(const char *path, uint64_t since) {
    struct jitscope_predecessor predecessor = {0};
    struct stat status;
    if (lstat(path, &status) < 0 || has_overlapping_fellow(path, since))
        return predecessor;
    int fd = open_for_locking(path);
    if (fd < 0 ? errno != ENOENT || S_ISLNK(status.st_mode) : is_left_from_earlier(fd, path, since)) {
        bool is_placeholder = S_ISREG(status.st_mode) && status.st_size == 0; /* as mktemp makes */
        if (is_placeholder)
            unlink(path);
        else
            predecessor = move_aside(path);
    }
    if (fd >= 0)
        close(fd);
    return predecessor;
}

static void free_predecessor(struct jitscope_predecessor *predecessor) {
    free(predecessor->path);
    free(predecessor->older_path);
    *predecessor = (struct jitscope_predecessor){0};
}

void jitscope_predecessor_restore(struct jitscope_predecessor *predecessor, const char *path) {
    char *old_path = jitscope_must_format("%s" JITSCOPE_OLD_SUFFIX, path);
    if (predecessor->path)
        rename_if_free(predecessor->path, path);
    if (predecessor->older_path)
        rename_if_free(predecessor->older_path, old_path);
    free(old_path);
    free_predecessor(predecessor);
}

void jitscope_predecessor_dismiss(struct jitscope_predecessor *predecessor) {
    if (predecessor->older_path)
        unlink(predecessor->older_path);
    free_predecessor(predecessor);
}
