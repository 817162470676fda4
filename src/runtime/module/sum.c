#include "runtime/module/sum.h"

#include <stdlib.h>

#include "base/file.h"
#include "format/live_profile.h"
#include "format/profraw.h"
#include "runtime/file_stream.h"
#include "runtime/kernel.h"

void jitscope_counts_clear(const struct jitscope_image *image, uint8_t *counters, uint8_t *bitmap) {
    if (image->counters.size)
        memset(counters, image->version_word & JITSCOPE_PROFRAW_BYTE_COVERAGE ? JITSCOPE_PROFRAW_NOT_RUN : 0,
               image->counters.size);
    if (image->bitmap.size)
        memset(bitmap, 0, image->bitmap.size);
}

void jitscope_sum_start(const struct jitscope_image *image, const struct jitscope_cell_store *store,
                        struct jitscope_sum *sum_out) {
    *sum_out = (struct jitscope_sum){.image = *image};
    for (const struct jitscope_chunk *chunk = JITSCOPE_LOAD(store->newest); chunk; chunk = chunk->previous)
        jitscope_live_tally_module(chunk, image, (uintptr_t)image->records.data, NULL, &sum_out->tallies);
}

/* Gives the sum counters of its own, with nothing counted. */
static int start_copy(struct jitscope_sum *sum) {
    struct jitscope_image *image = &sum->image;
    if (!(sum->copy = malloc(image->counters.size + image->bitmap.size + 1)))
        return -ENOMEM;
    image->counters.data = sum->copy;
    image->bitmap.data = sum->copy + image->counters.size;
    jitscope_counts_clear(image, sum->copy, sum->copy + image->counters.size);
    return 0;
}

static void add_counts(struct jitscope_sum *sum, const struct jitscope_image *image) {
    jitscope_image_add_counts(image, sum->copy, sum->copy + image->counters.size);
}

int jitscope_sum_start_empty(const struct jitscope_image *image, struct jitscope_sum *sum_out) {
    *sum_out = (struct jitscope_sum){.image = *image};
    return start_copy(sum_out);
}

void jitscope_sum_free(struct jitscope_sum *sum) {
    free(sum->tallies.items);
    free(sum->copy);
}

static int add_profile(struct jitscope_sum *sum, struct jitscope_reader *reader) {
    struct jitscope_image run;
    struct jitscope_tallies tallies = {0};
    bool matches =
        jitscope_image_read(reader, &tallies, NULL, &run) == 0 && jitscope_image_matches(&run, &sum->image);
    if (matches) {
        add_counts(sum, &run);
        jitscope_image_move_addresses(&run, &sum->image, &tallies);
        for (size_t i = 0; i < tallies.count; i++)
            jitscope_tallies_add(&sum->tallies, tallies.items[i].site, tallies.items[i].value,
                                 tallies.items[i].count);
    }
    free(tallies.items);
    return !matches ? -EBADMSG : tallies.failed || sum->tallies.failed ? -ENOMEM : 0;
}

int jitscope_sum_add(struct jitscope_sum *sum, const void *bytes, size_t size) {
    if (!sum->copy && size) {
        struct jitscope_image own = sum->image;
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

int jitscope_sum_write(void *context, struct jitscope_stream *stream) {
    struct jitscope_sum *sum = context;
    int result = jitscope_tallies_settle(&sum->tallies);
    return result < 0 ? result
                      : jitscope_image_write(&sum->image, sum->tallies.items, sum->tallies.count, stream);
}

static int write_to_descriptor(struct jitscope_sum *sum, int fd) {
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    FILE *file = copy < 0 ? NULL : fdopen(copy, "a");
    if (!file) {
        int result = -errno;
        if (copy >= 0)
            close(copy);
        return result;
    }
    struct jitscope_stream stream = jitscope_stream_to_file(file);
    int result = jitscope_sum_write(sum, &stream);
    return fclose(file) != 0 && result == 0 ? -errno : result;
}

int jitscope_sum_append_to(struct jitscope_sum *sum, const char *path) {
    struct jitscope_turn turn;
    int result = jitscope_turn_begin(path, O_WRONLY | O_CREAT | O_APPEND, &turn);
    if (result < 0)
        return result;
    result = write_to_descriptor(sum, turn.fd);
    if (result < 0)
        JITSCOPE_KERNEL(ftruncate, (long)turn.fd, turn.status.st_size);
    jitscope_turn_end(&turn);
    return result;
}

int jitscope_sum_merge_into(struct jitscope_sum *sum, const char *path, jitscope_contents_fn *write,
                            void *context) {
    struct jitscope_turn turn;
    int result = jitscope_turn_begin(path, O_RDWR | O_CREAT, &turn);
    if (result < 0)
        return result;
    struct jitscope_input old = {0};
    result = jitscope_input_open(path, NULL, &old);
    if (result == 0)
        result = jitscope_sum_add(sum, old.data, old.size);
    if (result == 0)
        result = jitscope_file_replace(path, write, context);
    jitscope_input_close(&old);
    jitscope_turn_end(&turn);
    return result;
}

/* A file that has no name cannot be replaced, so its room is secured before a byte of it changes. */
static int merge_in_place(struct jitscope_sum *sum, int fd, struct jitscope_buffer *bytes) {
    int result = lseek(fd, 0, SEEK_SET) < 0 ? -errno : jitscope_file_read_all(fd, bytes);
    if (result < 0 || (result = jitscope_sum_add(sum, bytes->data, bytes->size)) < 0)
        return result;
    jitscope_buffer_clear(bytes);
    struct jitscope_stream stream = jitscope_stream_into(bytes);
    if ((result = jitscope_sum_write(sum, &stream)) < 0 ||
        (result = -posix_fallocate(fd, 0, bytes->size)) < 0)
        return result;
    /* Emptying it first would give the room back, but is the only way to the start in append mode. */
    if (fcntl(fd, F_GETFL) & O_APPEND && ftruncate(fd, 0) < 0)
        return -errno;
    result = lseek(fd, 0, SEEK_SET) < 0 ? -errno : jitscope_file_write_all(fd, bytes->data, bytes->size);
    return result < 0 ? result : jitscope_kernel_result(ftruncate(fd, bytes->size));
}

int jitscope_sum_merge_into_open(struct jitscope_sum *sum, FILE *file) {
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fflush(file) != 0 || fcntl(fileno(file), F_SETLKW, &lock) < 0)
        return -errno;
    struct jitscope_buffer bytes = {0};
    int result = merge_in_place(sum, fileno(file), &bytes);
    jitscope_buffer_free(&bytes);
    lock.l_type = F_UNLCK;
    fcntl(fileno(file), F_SETLK, &lock);
    return result;
}
