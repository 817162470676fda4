/* A profile file that threads and processes change in turn.
 *
 * No descriptor stays open between turns, since programs close descriptors that they do not know. A signal
 * handler may take a turn if every other turn of its process is taken with signals blocked.
 */
#ifndef JITSCOPE_PGO_RUNTIME_SHARED_FILE_H
#define JITSCOPE_PGO_RUNTIME_SHARED_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

struct jitscope_turn {
    int fd;
    bool is_locked;     /* false on a file system without locks, where turns can overlap */
    struct stat status; /* as the turn began */
};

/* Opens `path` with the open() flags `flags`, and waits for its lock. */
int jitscope_turn_begin(const char *path, int flags, struct jitscope_turn *turn_out);
void jitscope_turn_end(struct jitscope_turn *turn);

/* If no other descriptor is free, closes the turn's and sets it to -1. The caller must have mapped it: the
 * lock then lasts as long as that mapping. */
void jitscope_turn_spare_descriptor(struct jitscope_turn *turn);

/* Adds `size` unused bytes at the next multiple of `alignment`, with room on the disk so that a mapping of
 * them cannot fault. Returns their offset. */
int64_t jitscope_turn_extend(struct jitscope_turn *turn, uint64_t alignment, uint64_t size);

int jitscope_turn_write_at(const struct jitscope_turn *turn, uint64_t offset, const void *bytes, size_t size);

/* Changes the file's first 8 bytes if they are `from`. Returns whether they were, or a negative errno. */
int jitscope_turn_swap_magic(const struct jitscope_turn *turn, uint64_t from, uint64_t to);

/* Locks or unlocks a file that the program has opened, if its file system has locks. This lock is the
 * process's, since processes may share that open file. */
void jitscope_open_file_lock(int fd, short type);

/* A file that this process has mapped. */
struct jitscope_live_file {
    char *path; /* absolute, if the process can reach the file that way */
    dev_t device;
    ino_t inode;
    void *presence; /* a mapping that keeps a lock until this process and its forks are done with the file */
};

/* Makes the file if need be, says that this process is about to map it, and begins a turn. Fails with -ENODEV
 * if it is no regular file. */
int jitscope_live_file_enter(const char *path, struct jitscope_live_file *file_out,
                             struct jitscope_turn *turn_out);

/* Ends this process's presence. The file may still be given to jitscope_live_file_turn(). */
void jitscope_live_file_leave(struct jitscope_live_file *file);

/* Fails with -ESTALE if the path now names another file. */
int jitscope_live_file_turn(const struct jitscope_live_file *file, struct jitscope_turn *turn_out);

/* Whether any process has entered the file and not left, or may have for want of locks. */
bool jitscope_turn_finds_others(const struct jitscope_turn *turn);

/* Leaves an empty file at `path`, unless it is a pipe or a device. One that a process has mapped makes way
 * for a new one. */
int jitscope_shared_file_empty(const char *path);

/* Removes the file if nothing has been written to it. */
void jitscope_shared_file_remove_if_empty(const char *path);

#endif
