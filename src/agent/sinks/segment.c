#include "agent/sinks/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/sinks/sink.h"
#include "base/clock.h"

static int map_memory(struct jitscope_segment *segment) {
    /* The seals let the recorder map it with no fear of SIGBUS. */
    if (ftruncate(segment->file.fd, (off_t)segment->size) < 0 ||
        fcntl(segment->file.fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0)
        return -errno;
    void *memory = mmap(NULL, segment->size, PROT_READ | PROT_WRITE, MAP_SHARED, segment->file.fd, 0);
    if (memory == MAP_FAILED)
        return -errno;
    segment->header = memory;
    return 0;
}

int jitscope_segment_create(const struct jitscope_segment *previous, const char *name, uint64_t size,
                            struct jitscope_segment *segment_out) {
    struct jitscope_segment segment = {.size = size,
                                       .end = sizeof *segment.header,
                                       .stream = previous->header ? previous->stream : jitscope_clock_now(),
                                       .sequence = previous->header ? previous->sequence + 1 : 0};
    struct stat status;
    int result = size > JITSCOPE_CHANNEL_SEGMENT_LIMIT ? -E2BIG : jitscope_file_size_check(size);
    if (result == 0)
        result = jitscope_held_file_take(&segment.file, memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING),
                                         &status);
    if (result < 0)
        return result;
    result = map_memory(&segment);
    if (result < 0) {
        jitscope_held_file_close(&segment.file);
        return result;
    }
    memcpy(segment.header->magic, JITSCOPE_CHANNEL_MAGIC, sizeof segment.header->magic);
    segment.header->version = JITSCOPE_CHANNEL_VERSION;
    segment.header->header_size = sizeof *segment.header;
    segment.header->stream = segment.stream;
    segment.header->sequence = segment.sequence;
    jitscope_segment_publish(&segment);
    *segment_out = segment;
    return 0;
}

void jitscope_segment_drop(struct jitscope_segment *segment) {
    if (!segment->header)
        return;
    munmap(segment->header, segment->size);
    jitscope_held_file_close(&segment->file);
    *segment = (struct jitscope_segment){0};
}

void jitscope_segment_finish(struct jitscope_segment *segment, enum jitscope_channel_state state) {
    if (segment->header)
        atomic_store_explicit(&segment->header->state, state, memory_order_release);
    jitscope_segment_drop(segment);
}

static int append(struct jitscope_channel_writer *writer, enum jitscope_channel_kind kind,
                  const struct jitscope_event *event, const struct jitscope_packed_code *packed) {
    struct jitscope_segment *segment = &writer->segment;
    int result = jitscope_channel_write_record(&writer->record, kind, event, packed);
    size_t image_size = kind == JITSCOPE_CHANNEL_IMAGE ? event->image->size : 0;
    uint64_t size = writer->record.size + image_size;
    if (result == 0 && size > segment->size - segment->end)
        result = writer->renew(writer, size);
    if (result < 0) {
        writer->failed = true;
        return result;
    }
    jitscope_segment_write(segment, writer->record.data, writer->record.size);
    if (image_size)
        jitscope_segment_write(segment, event->image->bytes, image_size);
    jitscope_segment_publish(segment);
    jitscope_memory_prepare_write((char *)segment->header + segment->end, size);
    return 0;
}

int jitscope_channel_writer_load(void *writer, const struct jitscope_event *event) {
    return append(writer, JITSCOPE_CHANNEL_LOAD, event, &((const struct jitscope_load_event *)event)->packed);
}

int jitscope_channel_writer_load_image(void *writer, const struct jitscope_event *event) {
    return append(writer, JITSCOPE_CHANNEL_IMAGE, event, NULL);
}

int jitscope_channel_writer_move(void *writer, const struct jitscope_event *event) {
    return append(writer, JITSCOPE_CHANNEL_MOVE, event, NULL);
}

int jitscope_channel_writer_unload(void *writer, const struct jitscope_event *event) {
    return append(writer, JITSCOPE_CHANNEL_UNLOAD, event, NULL);
}

/* The segment is the parent's. The child's first event starts a stream of its own. */
int jitscope_channel_writer_after_fork(void *writer) {
    jitscope_segment_drop(&((struct jitscope_channel_writer *)writer)->segment);
    return JITSCOPE_LISTENER_REPLAY;
}

void jitscope_channel_writer_close(void *writer) {
    struct jitscope_channel_writer *closing = writer;
    jitscope_segment_finish(&closing->segment,
                            closing->failed ? JITSCOPE_CHANNEL_BROKEN : JITSCOPE_CHANNEL_CLOSED);
    jitscope_buffer_free(&closing->record);
}
