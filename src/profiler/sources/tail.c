#include "profiler/sources/tail.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/must.h"

bool jitscope_tail_read(struct jitscope_tail *tail, size_t limit, struct jitscope_buffer *scratch,
                        struct jitscope_reader *bytes_out) {
    size_t known = tail->last_size;
    jitscope_buffer_clear(scratch);
    uint8_t *bytes = jitscope_must_have(jitscope_buffer_extend(scratch, known + limit));
    ssize_t count = pread(tail->fd, bytes, known + limit, (off_t)(tail->offset - known));
    *bytes_out = jitscope_reader_over(NULL, 0);
    if (count < 0)
        return true;
    if ((size_t)count < known || memcmp(bytes, tail->last_bytes, known) != 0) {
        *tail = (struct jitscope_tail){.fd = tail->fd};
        return false;
    }
    *bytes_out = jitscope_reader_over(bytes + known, (size_t)count - known);
    return true;
}

void jitscope_tail_consume(struct jitscope_tail *tail, const struct jitscope_reader *bytes) {
    if (bytes->position == 0)
        return;
    tail->offset += bytes->position;
    /* The bytes that were compared lie just before the reader's. */
    tail->last_size = JITSCOPE_MIN(tail->last_size + bytes->position, JITSCOPE_TAIL_MEMORY);
    memcpy(tail->last_bytes, bytes->data + bytes->position - tail->last_size, tail->last_size);
}

void jitscope_tail_skip(struct jitscope_tail *tail, uint64_t size) {
    size_t known = JITSCOPE_MIN(size, JITSCOPE_TAIL_MEMORY);
    if (pread(tail->fd, tail->last_bytes, known, (off_t)(size - known)) == (ssize_t)known) {
        tail->offset = size;
        tail->last_size = known;
    }
}

void jitscope_tail_unlink(const struct jitscope_tail *tail, int folder_fd, const char *name) {
    struct stat ours, named;
    if (fstat(tail->fd, &ours) == 0 && fstatat(folder_fd, name, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
        ours.st_dev == named.st_dev && ours.st_ino == named.st_ino)
        unlinkat(folder_fd, name, 0);
}
