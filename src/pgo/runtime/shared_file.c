#include "pgo/runtime/shared_file.h"

#include <stdlib.h>
#include <string.h>

#include "format/pgo/cells.h"
#include "pgo/runtime/kernel.h"

/* The locks belong to an open file rather than a process, so they also keep threads apart and outlive a fork.
 * compiler-rt's lock of the whole file conflicts with both. */
enum { TURN_BYTE, PRESENCE_BYTE };

static int lock_byte(int fd, int command, short type, off_t byte) {
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    return JITSCOPE_KERNEL(fcntl, (long)fd, (long)command, &lock);
}

static int open_file(const char *path, int flags) {
    int fd = JITSCOPE_KERNEL(openat, (long)AT_FDCWD, path, (long)(flags | O_CLOEXEC | O_NOCTTY),
                             (long)DEFFILEMODE);
    /* In a sticky folder, fs.protected_regular refuses O_CREAT for a file that another user has made. */
    int existing = fd == -EACCES && flags & O_CREAT ? open_file(path, flags & ~O_CREAT) : fd;
    return existing < 0 ? fd : existing;
}

static bool same_file(const struct stat *status, dev_t device, ino_t inode) {
    return status->st_dev == device && status->st_ino == inode;
}

int jitscope_turn_begin(const char *path, int flags, struct jitscope_turn *turn_out) {
    for (;;) {
        struct jitscope_turn turn = {.fd = open_file(path, flags)};
        if (turn.fd < 0)
            return turn.fd;
        turn.is_locked = lock_byte(turn.fd, F_OFD_SETLKW, F_WRLCK, TURN_BYTE) == 0;
        int result = jitscope_kernel_result(fstat(turn.fd, &turn.status));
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
    if (turn->fd < 0)
        return;
    /* Closing is not enough: a mapping or a fork keeps the file open, and its lock with it. */
    lock_byte(turn->fd, F_OFD_SETLK, F_UNLCK, TURN_BYTE);
    syscall(SYS_close, (long)turn->fd);
}

void jitscope_turn_spare_descriptor(struct jitscope_turn *turn) {
    int other = fcntl(turn->fd, F_DUPFD_CLOEXEC, 0);
    close(other < 0 ? turn->fd : other);
    if (other < 0)
        turn->fd = -1;
}

int64_t jitscope_turn_extend(struct jitscope_turn *turn, uint64_t alignment, uint64_t size) {
    off_t old_size = turn->status.st_size, offset = jitscope_round_up(old_size, alignment);
    /* A file of nothing but zeros, which a death would otherwise leave, is of no known format. */
    struct jitscope_cell_chunk nothing = jitscope_cell_chunk_to_skip(sizeof nothing);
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

void jitscope_open_file_lock(int fd, short type) {
    fcntl(fd, F_SETLKW, &(struct flock){.l_type = type, .l_whence = SEEK_SET});
}

/* A turn's descriptor will not do, as the mappings made from it outlast the presence. */
static int announce_presence(const char *path, struct jitscope_live_file *file) {
    int fd = open_file(path, O_RDWR | O_CREAT);
    if (fd < 0)
        return fd;
    struct stat status;
    long presence = fstat(fd, &status) < 0 ? -errno : S_ISREG(status.st_mode) ? 0 : -ENODEV;
    if (presence == 0) {
        lock_byte(fd, F_OFD_SETLKW, F_RDLCK, PRESENCE_BYTE);
        presence = jitscope_kernel_map(1, fd, 0);
    }
    close(fd);
    if (presence < 0)
        return presence;
    *file = (struct jitscope_live_file){realpath(path, NULL), status.st_dev, status.st_ino, (void *)presence};
    if (!file->path)
        file->path = strdup(path);
    return file->path ? 0 : -ENOMEM;
}

int jitscope_live_file_enter(const char *path, struct jitscope_live_file *file_out,
                             struct jitscope_turn *turn_out) {
    for (;;) {
        struct jitscope_live_file file = {0};
        int result = announce_presence(path, &file);
        bool is_announced = result == 0;
        if (is_announced && (result = jitscope_live_file_turn(&file, turn_out)) == 0) {
            *file_out = file;
            return 0;
        }
        jitscope_live_file_leave(&file);
        free(file.path);
        /* Otherwise a turn that began before the announcement has replaced or removed the file. */
        if (!is_announced || (result != -ESTALE && result != -ENOENT))
            return result;
    }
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
    return !turn->is_locked || fcntl(turn->fd, F_OFD_GETLK, &lock) < 0 || lock.l_type != F_UNLCK;
}

/* A link keeps pointing where it did. */
static int remove_target(const char *path) {
    char *target = realpath(path, NULL);
    int result = jitscope_kernel_result(unlink(target ? target : path));
    free(target);
    return result;
}

int jitscope_shared_file_empty(const char *path) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return 0;
    struct jitscope_turn turn;
    int result = jitscope_turn_begin(path, O_WRONLY | O_CREAT, &turn);
    if (result < 0)
        return result;
    bool makes_way = turn.status.st_size && jitscope_turn_finds_others(&turn);
    result = makes_way ? remove_target(path) : 0;
    /* Without locks it is only possible that the file is mapped, but certain that its counts are stale. */
    if (!makes_way || (result < 0 && !turn.is_locked)) {
        makes_way = false;
        result = jitscope_kernel_result(ftruncate(turn.fd, 0));
    }
    jitscope_turn_end(&turn);
    if (makes_way && result == 0 && (result = jitscope_turn_begin(path, O_WRONLY | O_CREAT, &turn)) == 0)
        jitscope_turn_end(&turn);
    return result;
}

void jitscope_shared_file_remove_if_empty(const char *path) {
    struct stat status;
    struct jitscope_turn turn;
    if (lstat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
        jitscope_turn_begin(path, O_WRONLY, &turn) < 0)
        return;
    if (turn.status.st_size == 0 && !jitscope_turn_finds_others(&turn))
        unlink(path);
    jitscope_turn_end(&turn);
}
