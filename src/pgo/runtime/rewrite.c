#include "pgo/runtime/rewrite.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/file.h"
#include "pgo/runtime/kernel.h"

/* A piece of this size is worth a system call of its own. Smaller ones are gathered up to the second. */
enum { LARGE_PIECE_SIZE = 8 * 1024, BATCH_SIZE = 32 * 1024 };

/* New contents. They get a file beside the old one only when they outgrow the batch. */
struct draft {
    const char *path;
    const struct stat *old; /* NULL if there is no file yet */
    struct jitscope_buffer batch;
    char *target;                     /* where `path` leads, if it is a link */
    struct jitscope_buffer temporary; /* the new file's name, while there is a file of that name */
    int fd;
};

static const char *target_of(const struct draft *draft) {
    return draft->target ? draft->target : draft->path;
}

/* Only the process whose turn it is can have the old file's number, even among containers. */
static void name_temporary(struct draft *draft) {
    jitscope_buffer_bytes(&draft->temporary, target_of(draft), strlen(target_of(draft)));
    jitscope_buffer_u8(&draft->temporary, draft->old ? '.' : '-');
    jitscope_buffer_decimal(&draft->temporary, draft->old ? draft->old->st_ino : (uint64_t)getpid());
    jitscope_buffer_string(&draft->temporary, ".tmp");
}

static int create_temporary(const struct draft *draft) {
    return JITSCOPE_KERNEL(openat, (long)AT_FDCWD, draft->temporary.data,
                           (long)(O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC),
                           (long)(draft->old ? draft->old->st_mode & ACCESSPERMS : DEFFILEMODE));
}

static int remove_temporary(const struct draft *draft) {
    return JITSCOPE_KERNEL(unlinkat, (long)AT_FDCWD, draft->temporary.data, 0L);
}

static int take_over_rights(int fd, const struct stat *old) {
    struct stat status;
    int result = jitscope_kernel_result(fstat(fd, &status));
    if (result == 0 && (status.st_uid != old->st_uid || status.st_gid != old->st_gid))
        result = JITSCOPE_KERNEL(fchown, (long)fd, (long)old->st_uid, (long)old->st_gid);
    if (result == 0 && (status.st_mode ^ old->st_mode) & ACCESSPERMS)
        result = JITSCOPE_KERNEL(fchmod, (long)fd, (long)(old->st_mode & ACCESSPERMS));
    return result;
}

static int open_temporary(struct draft *draft) {
    char byte;
    if (draft->old && (draft->old->st_nlink != 1 || !S_ISREG(draft->old->st_mode)))
        return -EMLINK;
    if (draft->old && JITSCOPE_KERNEL(readlinkat, (long)AT_FDCWD, draft->path, &byte, sizeof byte) > 0 &&
        !(draft->target = realpath(draft->path, NULL)))
        return -errno;
    name_temporary(draft);
    draft->fd = draft->temporary.failed ? -ENOMEM : create_temporary(draft);
    /* A process that was killed in an earlier turn has left it. */
    if (draft->fd == -EEXIST && draft->old && remove_temporary(draft) == 0)
        draft->fd = create_temporary(draft);
    if (draft->fd < 0) {
        draft->temporary.size = 0;
        return draft->fd;
    }
    return draft->old ? take_over_rights(draft->fd, draft->old) : 0;
}

static int flush(struct draft *draft) {
    int result = draft->fd < 0 ? open_temporary(draft) : 0;
    if (result == 0)
        result = jitscope_file_write_all(draft->fd, draft->batch.data, draft->batch.size);
    draft->batch.size = 0;
    return result;
}

static int add_piece(void *context, const void *bytes, size_t size) {
    struct draft *draft = context;
    bool is_large = size >= LARGE_PIECE_SIZE;
    int result = is_large || draft->batch.size + size >= BATCH_SIZE ? flush(draft) : 0;
    if (result < 0 || is_large)
        return result < 0 ? result : jitscope_file_write_all(draft->fd, bytes, size);
    jitscope_buffer_bytes(&draft->batch, bytes, size);
    return draft->batch.failed ? -ENOMEM : 0;
}

static int rename_temporary(const struct draft *draft, unsigned flags) {
    return JITSCOPE_KERNEL(renameat2, (long)AT_FDCWD, draft->temporary.data, (long)AT_FDCWD, target_of(draft),
                           (long)flags);
}

/* When a rename replaces a file, ext4 and btrfs send the new one to the disk at once, which costs more than
 * the rest of a short process. They do not for an exchange. */
static int commit(struct draft *draft) {
    int result = flush(draft);
    if (result < 0)
        return result;
    result = jitscope_kernel_result(close(draft->fd));
    draft->fd = -1;
    if (result < 0 || (draft->old && rename_temporary(draft, RENAME_EXCHANGE) == 0))
        return result;
    if ((result = rename_temporary(draft, draft->old ? 0 : RENAME_NOREPLACE)) == 0)
        draft->temporary.size = 0;
    return result;
}

static void free_draft(struct draft *draft) {
    if (draft->fd >= 0)
        close(draft->fd);
    if (draft->temporary.size)
        remove_temporary(draft);
    jitscope_buffer_free(&draft->temporary);
    jitscope_buffer_free(&draft->batch);
    free(draft->target);
}

int jitscope_file_create(const char *path, jitscope_contents_fn *contents, void *context) {
    struct draft draft = {.path = path, .fd = -1};
    int result = contents(context, &(struct jitscope_byte_stream){add_piece, &draft, 0});
    if (result == 0)
        result = commit(&draft);
    free_draft(&draft);
    return result;
}

static bool fits_one_write(const struct draft *draft) {
    size_t size = draft->batch.size;
    return draft->fd < 0 && size <= JITSCOPE_WHOLE_WRITE_SIZE && size >= (size_t)draft->old->st_size &&
           jitscope_kernel_allows_file_size(size);
}

int jitscope_file_rewrite(const struct jitscope_turn *turn, const char *path, jitscope_contents_fn *contents,
                          void *context) {
    struct draft draft = {.path = path, .old = &turn->status, .fd = -1};
    int result = contents(context, &(struct jitscope_byte_stream){add_piece, &draft, 0});
    if (result == 0)
        result = fits_one_write(&draft) ? jitscope_turn_write_at(turn, 0, draft.batch.data, draft.batch.size)
                                        : commit(&draft);
    free_draft(&draft);
    return result < 0 ? jitscope_file_overwrite(turn->fd, contents, context) : 0;
}
