#include "pgo/runtime/file_stream.h"

#include "base/file.h"
#include "format/pgo/live_profile.h"
#include "pgo/runtime/kernel.h"

static int write_to_file(void *file, const void *bytes, size_t size) {
    return fwrite(bytes, 1, size, file) == size ? 0 : errno ? -errno : -EIO;
}

struct jitscope_byte_stream jitscope_byte_stream_to_file(FILE *file) {
    return (struct jitscope_byte_stream){.write = write_to_file, .context = file};
}

int jitscope_contents_of_buffer(void *context, struct jitscope_byte_stream *stream) {
    const struct jitscope_buffer *bytes = context;
    jitscope_byte_stream_write(stream, bytes->data, bytes->size);
    return stream->result;
}

int jitscope_file_replace(const char *path, jitscope_contents_fn *contents, void *context) {
    struct jitscope_output output;
    int result = jitscope_output_open(path, NULL, &output);
    if (result < 0)
        return result;
    struct jitscope_shield shield;
    jitscope_shield_raise(&shield, false);
    struct jitscope_byte_stream stream = jitscope_byte_stream_to_file(output.stream);
    if ((result = contents(context, &stream)) < 0)
        jitscope_output_abandon(&output);
    else
        result = jitscope_output_commit(&output, NULL);
    jitscope_shield_lower(&shield);
    return result;
}

/* Small, since a profile may be written on a signal stack. */
enum { BATCH_SIZE = 1024 };

struct batch {
    int fd;
    size_t size;
    uint8_t bytes[BATCH_SIZE];
};

static int flush_batch(struct batch *batch) {
    size_t size = batch->size;
    batch->size = 0;
    return jitscope_file_write_all(batch->fd, batch->bytes, size);
}

static int add_to_batch(void *context, const void *bytes, size_t size) {
    struct batch *batch = context;
    int result = batch->size + size > BATCH_SIZE ? flush_batch(batch) : 0;
    if (result < 0 || size > BATCH_SIZE)
        return result < 0 ? result : jitscope_file_write_all(batch->fd, bytes, size);
    memcpy(batch->bytes + batch->size, bytes, size);
    batch->size += size;
    return 0;
}

static int append_in_batches(int fd, jitscope_contents_fn *contents, void *context) {
    struct batch batch = {.fd = fd};
    int result = contents(context, &(struct jitscope_byte_stream){.write = add_to_batch, .context = &batch});
    return result < 0 ? result : flush_batch(&batch);
}

static int collect(jitscope_contents_fn *contents, void *context, struct jitscope_buffer *bytes) {
    struct jitscope_byte_stream stream = jitscope_byte_stream_into(bytes);
    return contents(context, &stream);
}

/* One write keeps a profile in one piece among those of other processes. */
static int append_at_once(int fd, jitscope_contents_fn *contents, void *context) {
    struct jitscope_buffer bytes = {0};
    int result = collect(contents, context, &bytes);
    if (result == 0)
        result = jitscope_file_write_all(fd, bytes.data, bytes.size);
    jitscope_buffer_free(&bytes);
    return result;
}

int jitscope_file_append(const struct jitscope_turn *turn, jitscope_contents_fn *contents, void *context) {
    int result = (turn->is_locked ? append_in_batches : append_at_once)(turn->fd, contents, context);
    if (result < 0)
        JITSCOPE_KERNEL(ftruncate, (long)turn->fd, turn->status.st_size);
    return result;
}

/* The room is secured before a byte changes. */
static int overwrite_with(int fd, const struct jitscope_buffer *bytes) {
    if (!jitscope_kernel_allows_file_size(bytes->size))
        return -EFBIG;
    if (fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, bytes->size) < 0 && errno != EOPNOTSUPP)
        return -errno;
    /* Emptying it first would give the room back, but is the only way to the start in append mode. */
    if (fcntl(fd, F_GETFL) & O_APPEND && ftruncate(fd, 0) < 0)
        return -errno;
    int result = lseek(fd, 0, SEEK_SET) < 0 ? -errno : jitscope_file_write_all(fd, bytes->data, bytes->size);
    return result < 0 ? result : jitscope_kernel_result(ftruncate(fd, bytes->size));
}

int jitscope_file_overwrite(int fd, jitscope_contents_fn *contents, void *context) {
    struct jitscope_buffer bytes = {0};
    int result = collect(contents, context, &bytes);
    if (result == 0)
        result = overwrite_with(fd, &bytes);
    jitscope_buffer_free(&bytes);
    return result;
}
