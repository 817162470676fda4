#include "runtime/shared_file.h"

#include <stdlib.h>

#include "format/cells.h"
#include "runtime/kernel.h"

/* The locks belong to an open file rather than a process, so they also keep threads apart and outlive a fork.
 * compiler-rt's lock of the whole file conflicts with both. */
enum { TURN_BYTE, PRESENCE_BYTE };

static int lock_byte(int fd, int command, short type, off_t byte) {
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    return JITSCOPE_KERNEL(fcntl, (long)fd, (long)command, &lock);
}

static int open_file(const char *path, int flags) {
    return JITSCOPE_KERNEL(openat, (long)AT_FDCWD, path, (long)(flags | O_CLOEXEC | O_NOCTTY),
                           (long)DEFFILEMODE);
}

static bool same_file(const struct stat *status, dev_t device, ino_t inode) {
    return status->st_dev == device && status->st_ino == inode;
}

int jitscope_turn_begin(const char *path, int flags, struct jitscope_turn *turn_out) {
    for (;;) {
        struct jitscope_turn turn = {.fd = open_file(path, flags)};
        if (turn.fd < 0)
            return turn.fd;
        int result = lock_byte(turn.fd, F_OFD_SETLKW, F_WRLCK, TURN_BYTE);
        if (result == 0)
            result = jitscope_kernel_result(fstat(turn.fd, &turn.status));
        /* The turn before may have put a new file in this one's place. */
        struct stat named;
        if (result == 0 && stat(path, &named) == 0 &&
            same_file(&named, turn.status.st_dev, turn.status.st_ino)) {
            *turn_out = turn;
            return 0;
        }
        jitscope_turn_end(&turn);
        if (result < 0)
            return result;
    }
}

void jitscope_turn_end(struct jitscope_turn *turn) {
    /* Closing is not enough: a mapping or a fork keeps the file open, and its lock with it. */
    lock_byte(turn->fd, F_OFD_SETLK, F_UNLCK, TURN_BYTE);
    syscall(SYS_close, (long)turn->fd);
}

int64_t jitscope_turn_extend(struct jitscope_turn *turn, uint64_t alignment, uint64_t size) {
    off_t old_size = turn->status.st_size, offset = jitscope_round_up(old_size, alignment);
    /* A file of nothing but zeros, which a death would otherwise leave, is of no known format. */
    struct jitscope_chunk nothing = jitscope_chunk_to_skip(sizeof nothing);
    int result = old_size ? 0 : jitscope_turn_write_at(turn, 0, &nothing, sizeof nothing);
    if (result == 0)
        result = -posix_fallocate(turn->fd, offset, size);
    if (result < 0) {
        JITSCOPE_KERNEL(ftruncate, (long)turn->fd, old_size);
        return result;
    }
    turn->status.st_size = offset + size;
    return offset;
}

int jitscope_turn_write_at(const struct jitscope_turn *turn, uint64_t offset, const void *bytes,
                           size_t size) {
    for (size_t done = 0; done < size;) {
        long count =
            JITSCOPE_KERNEL(pwrite64, (long)turn->fd, (const char *)bytes + done, size - done, offset + done);
        if (count < 0)
            return count;
        done += count;
    }
    return 0;
}

int jitscope_turn_swap_magic(const struct jitscope_turn *turn, uint64_t from, uint64_t to) {
    uint64_t magic = 0;
    long result = JITSCOPE_KERNEL(pread64, (long)turn->fd, &magic, sizeof magic, 0L);
    if (result >= 0 && magic == from)
        result = jitscope_turn_write_at(turn, 0, &to, sizeof to);
    return result < 0 ? result : magic == from;
}

int jitscope_live_file_enter(const char *path, const struct jitscope_turn *turn,
                             struct jitscope_live_file *file_out) {
    if (!S_ISREG(turn->status.st_mode))
        return -ENODEV;
    /* The turn's own descriptor will not do, as the mappings made from it outlast the presence. */
    int fd = open_file(path, O_RDWR);
    if (fd < 0)
        return fd;
    long presence = lock_byte(fd, F_OFD_SETLK, F_RDLCK, PRESENCE_BYTE);
    if (presence == 0)
        presence = jitscope_kernel_map(1, fd, 0);
    close(fd);
    if (presence < 0)
        return presence;
    struct jitscope_live_file file = {realpath(path, NULL), turn->status.st_dev, turn->status.st_ino,
                                      (void *)presence};
    if (!file.path) {
        int result = -errno;
        jitscope_live_file_leave(&file);
        return result;
    }
    *file_out = file;
    return 0;
}

void jitscope_live_file_leave(struct jitscope_live_file *file) {
    if (file->presence)
        munmap(file->presence, 1);
    file->presence = NULL;
}

int jitscope_live_file_turn(const struct jitscope_live_file *file, struct jitscope_turn *turn_out) {
    int result = jitscope_turn_begin(file->path, O_RDWR, turn_out);
    if (result < 0 || same_file(&turn_out->status, file->device, file->inode))
        return result;
    jitscope_turn_end(turn_out);
    return -ESTALE;
}

bool jitscope_turn_finds_others(const struct jitscope_turn *turn) {
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = PRESENCE_BYTE, .l_len = 1};
    return fcntl(turn->fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

int jitscope_shared_file_empty(const char *path) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return 0;
    struct jitscope_turn turn;
    int result = jitscope_turn_begin(path, O_WRONLY, &turn);
    if (result < 0)
        return result == -ENOENT ? 0 : result;
    result = jitscope_kernel_result(jitscope_turn_finds_others(&turn) ? unlink(path) : ftruncate(turn.fd, 0));
    jitscope_turn_end(&turn);
    return result;
}
