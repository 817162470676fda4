#include "pgo/runtime/module/sum.h"

#include <stdlib.h>

#include "format/pgo/live_profile.h"
#include "format/pgo/profraw.h"
#include "pgo/runtime/file_stream.h"
#include "pgo/runtime/kernel.h"

void jitscope_counts_clear(const struct jitscope_raw_image *image, uint8_t *counters, uint8_t *bitmap) {
    if (image->counters.size)
        memset(counters, image->version_word & JITSCOPE_PROFRAW_BYTE_COVERAGE ? JITSCOPE_PROFRAW_NOT_RUN : 0,
               image->counters.size);
    if (image->bitmap.size)
        memset(bitmap, 0, image->bitmap.size);
}

void jitscope_sum_start(const struct jitscope_raw_image *image, const struct jitscope_cell_store *store,
                        struct jitscope_sum *sum_out) {
    *sum_out = (struct jitscope_sum){.image = *image};
    for (const struct jitscope_cell_chunk *chunk = JITSCOPE_LOAD(store->newest); chunk;
         chunk = chunk->previous)
        jitscope_live_read_module_values(chunk, image, (uintptr_t)image->records.data, NULL,
                                         &sum_out->site_values);
}

/* Gives the sum counters of its own, with nothing counted. */
static int start_copy(struct jitscope_sum *sum) {
    struct jitscope_raw_image *image = &sum->image;
    if (!(sum->copy = malloc(image->counters.size + image->bitmap.size + 1)))
        return -ENOMEM;
    image->counters.data = sum->copy;
    image->bitmap.data = sum->copy + image->counters.size;
    jitscope_counts_clear(image, sum->copy, sum->copy + image->counters.size);
    return 0;
}

static void add_counts(struct jitscope_sum *sum, const struct jitscope_raw_image *image) {
    jitscope_raw_image_add_counts(image, sum->copy, sum->copy + image->counters.size);
}

int jitscope_sum_start_empty(const struct jitscope_raw_image *image, struct jitscope_sum *sum_out) {
    *sum_out = (struct jitscope_sum){.image = *image};
    return start_copy(sum_out);
}

void jitscope_sum_free(struct jitscope_sum *sum) {
    free(sum->site_values.items);
    free(sum->copy);
}

static int add_profile(struct jitscope_sum *sum, struct jitscope_reader *reader) {
    struct jitscope_raw_image run;
    struct jitscope_site_values site_values = {0};
    bool matches = jitscope_raw_image_read(reader, &site_values, NULL, &run) == 0 &&
                   jitscope_raw_image_matches(&run, &sum->image);
    if (matches) {
        add_counts(sum, &run);
        jitscope_raw_image_move_addresses(&run, &sum->image, &site_values);
        for (size_t i = 0; i < site_values.count; i++)
            jitscope_site_values_add(&sum->site_values, site_values.items[i].site, site_values.items[i].value,
                                     site_values.items[i].count);
    }
    free(site_values.items);
    return !matches ? -EBADMSG : site_values.failed || sum->site_values.failed ? -ENOMEM : 0;
}

int jitscope_sum_add(struct jitscope_sum *sum, const void *bytes, size_t size) {
    if (!sum->copy && size) {
        struct jitscope_raw_image own = sum->image;
        if (start_copy(sum) < 0)
            return -ENOMEM;
        add_counts(sum, &own);
    }
    struct jitscope_reader reader = jitscope_reader_over(bytes, size);
    int result = 0;
    while (result == 0 && jitscope_reader_left(&reader)) {
        result = add_profile(sum, &reader);
        jitscope_profraw_skip_padding(&reader);
    }
    return result;
}

int jitscope_sum_write(void *context, struct jitscope_byte_stream *stream) {
    struct jitscope_sum *sum = context;
    int result = jitscope_site_values_settle(&sum->site_values);
    return result < 0 ? result
                      : jitscope_raw_image_write(&sum->image, sum->site_values.items, sum->site_values.count,
                                                 stream);
}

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
    if (size > 0 && jitscope_raw_image_read(&reader, NULL, NULL, &image) == 0 && !image.counters.size &&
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

int jitscope_sum_append_to(struct jitscope_sum *sum, const char *path) {
    return append(sum, path, jitscope_sum_write, sum);
}

static int add_file(struct jitscope_sum *sum, int fd) {
    struct stat status;
    if (fstat(fd, &status) < 0)
        return -errno;
    if (status.st_size == 0)
        return 0;
    void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return -errno;
    int result = jitscope_sum_add(sum, bytes, status.st_size);
    munmap(bytes, status.st_size);
    return result;
}

int jitscope_sum_merge_into(struct jitscope_sum *sum, const char *path, jitscope_contents_fn *write,
                            void *context) {
    struct jitscope_turn turn;
    int result = jitscope_turn_begin(path, O_RDWR | O_CREAT, &turn);
    if (result < 0)
        return result;
    if (turn.is_locked && (result = add_file(sum, turn.fd)) == 0)
        result = jitscope_file_rewrite(&turn, path, write, context);
    jitscope_turn_end(&turn);
    if (turn.is_locked)
        return result;
    result = append(sum, path, write, context);
    return result < 0 ? result : JITSCOPE_SUM_APPENDED;
}

int jitscope_sum_merge_into_open(struct jitscope_sum *sum, FILE *file) {
    if (fflush(file) != 0)
        return -errno;
    jitscope_open_file_lock(fileno(file), F_WRLCK);
    int result = add_file(sum, fileno(file));
    if (result == 0)
        result = jitscope_file_overwrite(fileno(file), jitscope_sum_write, sum);
    jitscope_open_file_lock(fileno(file), F_UNLCK);
    return result;
}
