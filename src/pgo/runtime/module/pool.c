#include "pgo/runtime/module/pool.h"

#include <stdlib.h>

#include "pgo/runtime/kernel.h"
#include "pgo/runtime/module/in_place.h"
#include "pgo/runtime/module/job.h"
#include "pgo/runtime/rewrite.h"

/* ---- Appending ---- */

/* No profile without counters is larger. */
enum { MAX_EMPTY_PROFILE_SIZE = 320 };

static bool may_be_empty_profile(const struct stat *status) {
    return S_ISREG(status->st_mode) && status->st_size > 0 && status->st_size <= MAX_EMPTY_PROFILE_SIZE;
}

/* llvm-profdata takes a file's kind from its first header, and a module without counters may not know it. */
static void drop_empty_profile(struct jitscope_turn *turn) {
    uint64_t words[MAX_EMPTY_PROFILE_SIZE / sizeof(uint64_t)];
    ssize_t size =
        turn->is_locked && may_be_empty_profile(&turn->status) ? pread(turn->fd, words, sizeof words, 0) : 0;
    struct jitscope_reader reader = jitscope_reader_over(words, size > 0 ? size : 0);
    struct jitscope_raw_image image;
    if (size > 0 && jitscope_raw_image_read(&reader, &image) && !image.counters.size &&
        !jitscope_reader_left(&reader) && ftruncate(turn->fd, 0) == 0)
        turn->status.st_size = 0;
}

static int append(const struct jitscope_sum *sum, const char *path, jitscope_contents_fn *write,
                  void *context) {
    struct stat status;
    int access_mode = stat(path, &status) == 0 && may_be_empty_profile(&status) ? O_RDWR : O_WRONLY;
    struct jitscope_turn turn;
    int result = jitscope_turn_begin(path, access_mode | O_CREAT | O_APPEND, &turn);
    if (result < 0)
        return result;
    drop_empty_profile(&turn);
    if (sum->image.counters.size || turn.status.st_size == 0)
        result = jitscope_file_append(&turn, write, context);
    jitscope_turn_end(&turn);
    return result;
}

int jitscope_pool_append(struct jitscope_sum *sum, const char *path) {
    return append(sum, path, jitscope_sum_write, sum);
}

/* ---- Reading the runs so far ---- */

struct old_runs {
    uint8_t *bytes;
    size_t size;
    bool is_mapped;
    struct jitscope_raw_image first;
    size_t first_size;
};

static int copy_file(int fd, struct old_runs *old) {
    if (!(old->bytes = malloc(old->size)))
        return -ENOMEM;
    for (size_t done = 0; done < old->size;) {
        long count = JITSCOPE_KERNEL(pread64, (long)fd, old->bytes + done, old->size - done, done);
        if (count <= 0)
            return count < 0 ? count : -EBADMSG;
        done += count;
    }
    return 0;
}

/* Copying a page is quicker than mapping it. Not every file system can map a file at all. */
static int load_file(int fd, struct old_runs *old) {
    bool may_map = !getenv("LLVM_PROFILE_NO_MMAP");
    if (may_map && old->size <= JITSCOPE_WHOLE_WRITE_SIZE)
        return copy_file(fd, old);
    long address = may_map ? jitscope_kernel_map(old->size, fd, 0) : -ENODEV;
    if (address < 0) {
        if (jitscope_job_is_verbose())
            jitscope_job_note("could not use mmap; using fread instead");
        return copy_file(fd, old);
    }
    old->bytes = (uint8_t *)address;
    old->is_mapped = true;
    return 0;
}

static int open_old_runs(int fd, size_t size, struct jitscope_sum *sum, struct old_runs *old) {
    *old = (struct old_runs){.size = size};
    int result = size ? load_file(fd, old) : 0;
    if (result < 0 || !size)
        return result;
    struct jitscope_reader reader = jitscope_reader_over(old->bytes, size);
    if (!jitscope_raw_image_read(&reader, &old->first) ||
        !jitscope_raw_image_matches(&old->first, &sum->image))
        return -EBADMSG;
    old->first_size = reader.position;
    jitscope_sum_move_to(sum, &old->first);
    return 0;
}

static void close_old_runs(struct old_runs *old) {
    if (old->is_mapped)
        munmap(old->bytes, old->size);
    else
        free(old->bytes);
}

/* There are more profiles than one if runs were appended for want of locks. */
static int add_old_runs(struct jitscope_sum *sum, const struct old_runs *old) {
    int result = old->size ? jitscope_sum_borrow(sum, &old->first) : 0;
    return result < 0 || old->first_size == old->size
               ? result
               : jitscope_sum_add(sum, old->bytes + old->first_size, old->size - old->first_size);
}

/* ---- Merging ---- */

struct merge {
    struct jitscope_sum *sum;
    const char *path;
    jitscope_contents_fn *write;
    void *context;
    bool may_add_in_place;
};

static int merge_in_turn(const struct merge *merge, const struct jitscope_turn *turn) {
    struct jitscope_sum *sum = merge->sum;
    struct old_runs old;
    int result = open_old_runs(turn->fd, turn->status.st_size, sum, &old);
    /* A file that never gets a second run is spared the room for a second set of counters. */
    bool wants_spare = result == 0 && merge->may_add_in_place && old.is_mapped && old.first_size == old.size;
    if (result == 0 && !(wants_spare && jitscope_sum_add_in_place(sum, &old.first, turn))) {
        sum->image.spare = wants_spare ? JITSCOPE_RAW_SPARE_AFTER : JITSCOPE_RAW_NO_SPARE;
        result = add_old_runs(sum, &old);
        if (result == 0)
            result = jitscope_file_rewrite(turn, merge->path, merge->write, merge->context);
    }
    close_old_runs(&old);
    return result;
}

/* Ends the turn. */
static int merge_or_append(const struct merge *merge, struct jitscope_turn *turn) {
    int result = turn->is_locked ? merge_in_turn(merge, turn) : 0;
    jitscope_turn_end(turn);
    if (turn->is_locked)
        return result;
    result = append(merge->sum, merge->path, merge->write, merge->context);
    return result < 0 ? result : JITSCOPE_POOL_APPENDED;
}

int jitscope_pool_merge(struct jitscope_sum *sum, const char *path) {
    /* A large profile is written under another name, and an empty file would only have to make way for it. */
    const struct jitscope_raw_image *image = &sum->image;
    bool is_large = jitscope_raw_image_bitmap_offset(image) + image->names.size > JITSCOPE_WHOLE_WRITE_SIZE;
    struct jitscope_turn turn;
    int result = jitscope_turn_begin(path, is_large ? O_RDWR : O_RDWR | O_CREAT, &turn);
    if (result == -ENOENT && is_large) {
        if (jitscope_file_create(path, jitscope_sum_write, sum) == 0)
            return 0;
        result = jitscope_turn_begin(path, O_RDWR | O_CREAT, &turn);
    }
    return result < 0 ? result
                      : merge_or_append(&(struct merge){sum, path, jitscope_sum_write, sum, true}, &turn);
}

int jitscope_pool_rewrite(struct jitscope_sum *sum, const char *path, jitscope_contents_fn *write,
                          void *context) {
    struct jitscope_turn turn;
    int result = jitscope_turn_begin(path, O_RDWR | O_CREAT, &turn);
    return result < 0 ? result : merge_or_append(&(struct merge){sum, path, write, context, false}, &turn);
}

/* The old runs are all read before the first byte is written. */
static int merge_into_descriptor(struct jitscope_sum *sum, int fd) {
    struct stat status;
    if (fstat(fd, &status) < 0)
        return -errno;
    struct old_runs old;
    int result = open_old_runs(fd, status.st_size, sum, &old);
    if (result == 0)
        result = add_old_runs(sum, &old);
    if (result == 0)
        result = jitscope_file_overwrite(fd, jitscope_sum_write, sum);
    close_old_runs(&old);
    return result;
}

int jitscope_pool_merge_open(struct jitscope_sum *sum, FILE *file) {
    if (fflush(file) != 0)
        return -errno;
    jitscope_open_file_lock(fileno(file), F_WRLCK);
    int result = merge_into_descriptor(sum, fileno(file));
    jitscope_open_file_lock(fileno(file), F_UNLCK);
    return result;
}
