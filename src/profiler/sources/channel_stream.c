#include "profiler/sources/channel_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/must.h"

/* Where a function's ranges are now, since a move gives only its entry point. */
struct layout {
    size_t count;
    uint64_t addresses[];
};

static int check_header(struct jitscope_mapped_segment *segment, struct jitscope_error *error) {
    const struct jitscope_channel_header *header = segment->header;
    if (!atomic_load_explicit(&header->end, memory_order_acquire))
        return -EAGAIN;
    segment->stream = header->stream;
    segment->sequence = header->sequence;
    segment->header_size = header->header_size;
    if (memcmp(header->magic, JITSCOPE_CHANNEL_MAGIC, sizeof header->magic) != 0 ||
        segment->header_size < sizeof *header)
        return jitscope_error_set(error, -EINVAL, "expected the header of a segment");
    if (header->version != JITSCOPE_CHANNEL_VERSION)
        return jitscope_error_set(error, -EINVAL,
                                  "its libjitscope writes version %u, so a newer jitscope is needed",
                                  header->version);
    return 0;
}

int jitscope_mapped_segment_open(int fd, struct jitscope_error *error,
                                 struct jitscope_mapped_segment *segment_out) {
    /* Memory that could shrink under our mapping would end the recorder with SIGBUS. */
    int seals = fcntl(fd, F_GET_SEALS);
    struct stat status;
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &status) < 0 ||
        (size_t)status.st_size < sizeof(struct jitscope_channel_header) ||
        (uint64_t)status.st_size > JITSCOPE_CHANNEL_SEGMENT_LIMIT)
        return jitscope_error_set(error, -EINVAL, "expected sealed memory of at most 4 GiB");
    struct jitscope_mapped_segment segment = {.size = (size_t)status.st_size};
    segment.header = mmap(NULL, segment.size, PROT_READ, MAP_SHARED, fd, 0);
    if (segment.header == MAP_FAILED)
        return jitscope_error_set(error, -errno, "cannot map a segment: %s", strerror(errno));
    int result = check_header(&segment, error);
    if (result < 0)
        jitscope_mapped_segment_close(&segment);
    else
        *segment_out = segment;
    return result;
}

void jitscope_mapped_segment_close(const struct jitscope_mapped_segment *segment) {
    munmap((void *)segment->header, segment->size);
}

void jitscope_channel_stream_add(struct jitscope_channel_stream *stream,
                                 const struct jitscope_mapped_segment *segment) {
    size_t count = stream->segments.count;
    if (segment->sequence <
        (count ? stream->segments.items[count - 1].sequence + 1 : stream->next_sequence)) {
        jitscope_mapped_segment_close(segment);
        return;
    }
    JITSCOPE_MUST_APPEND(&stream->segments, *segment);
    /* The writer sends a segment ahead of need, so that its pages are allocated on our time. */
    bool is_unused = atomic_load(&segment->header->end) == segment->header_size;
    if (is_unused && segment->sequence && segment->size <= JITSCOPE_CHANNEL_USUAL_SEGMENT) {
        madvise((void *)segment->header, segment->size, MADV_POPULATE_READ);
        /* That counted as a use of each page, and at its second the writer would pay to make it active. */
        madvise((void *)segment->header, segment->size, MADV_COLD);
    }
}

static uint64_t forget(struct jitscope_channel_stream *stream, uint64_t id) {
    free((void *)(uintptr_t)jitscope_table_remove(&stream->layouts, id));
    return jitscope_table_remove(&stream->ids, id);
}

static void forget_all(struct jitscope_channel_stream *stream) {
    for (size_t i = 0; i < stream->layouts.capacity; i++)
        free((void *)(uintptr_t)stream->layouts.entries[i].value);
    jitscope_table_free(&stream->layouts);
    jitscope_table_free(&stream->ids);
}

static uint64_t load_code(struct jitscope_channel_stream *stream, const struct jitscope_stamp *stamp,
                          uint64_t id, const struct jitscope_code *code) {
    if (code->range_count > 1) {
        struct layout *layout =
            jitscope_must_allocate(1, sizeof *layout + code->range_count * sizeof(uint64_t));
        for (; layout->count < code->range_count; layout->count++)
            layout->addresses[layout->count] = code->ranges[layout->count].address;
        jitscope_must_succeed(jitscope_table_put(&stream->layouts, id, (uintptr_t)layout));
    }
    return jitscope_recorder_load_code(stream->recorder, stamp, code, NULL);
}

static void move_code(struct jitscope_channel_stream *stream, const struct jitscope_stamp *stamp,
                      const struct jitscope_channel_prefix *move) {
    uint64_t id = jitscope_table_get(&stream->ids, move->id);
    struct layout *layout = jitscope_table_get_pointer(&stream->layouts, move->id);
    if (layout) {
        uint64_t distance = move->entry - layout->addresses[0];
        for (size_t i = 0; i < layout->count; i++)
            layout->addresses[i] += distance;
        jitscope_recorder_move_code(stream->recorder, stamp, id, layout->addresses, layout->count);
    } else if (id) {
        jitscope_recorder_move_code(stream->recorder, stamp, id, &move->entry, 1);
    }
}

static uint64_t load_image(struct jitscope_channel_stream *stream, const struct jitscope_stamp *stamp,
                           const struct jitscope_image *image) {
    struct jitscope_section *sections = jitscope_must_allocate(image->section_count, sizeof *sections);
    for (size_t i = 0; i < image->section_count; i++)
        sections[i] = (struct jitscope_section){.index = image->sections[i].index,
                                                .address = image->sections[i].address};
    struct jitscope_object object = {.bytes = image->bytes,
                                     .size = image->size,
                                     .sections = sections,
                                     .section_count = image->section_count,
                                     .module = image->module,
                                     .tier = image->tier};
    uint64_t id = jitscope_recorder_load_object(stream->recorder, stamp, image->digest, &object);
    free(sections);
    return id;
}

static void apply(struct jitscope_channel_stream *stream, const struct jitscope_channel_record *record) {
    const struct jitscope_channel_prefix *prefix = &record->prefix;
    struct jitscope_stamp stamp = {.pid = stream->pid, .route = JITSCOPE_ROUTE_LIBRARY, .time = prefix->time};
    bool is_load = prefix->kind == JITSCOPE_CHANNEL_LOAD || prefix->kind == JITSCOPE_CHANNEL_IMAGE;
    uint64_t id = is_load || prefix->kind == JITSCOPE_CHANNEL_UNLOAD ? forget(stream, prefix->id) : 0;
    if (id)
        jitscope_recorder_unload(stream->recorder, &stamp, id);
    if (prefix->kind == JITSCOPE_CHANNEL_MOVE)
        move_code(stream, &stamp, prefix);
    if (!is_load)
        return;
    id = prefix->kind == JITSCOPE_CHANNEL_LOAD ? load_code(stream, &stamp, prefix->id, &record->function.code)
                                               : load_image(stream, &stamp, &record->image);
    if (id)
        jitscope_must_succeed(jitscope_table_put(&stream->ids, prefix->id, id));
}

static void complain(const struct jitscope_channel_stream *stream, const char *cause) {
    jitscope_recorder_note(stream->recorder,
                           "Some code that process %d reported through libjitscope is missing: %s.",
                           (int)stream->pid, cause);
}

static void begin_segment(struct jitscope_channel_stream *stream,
                          const struct jitscope_mapped_segment *segment) {
    stream->position = segment->header_size;
    if (segment->sequence == stream->next_sequence) {
        uint64_t carried_end = segment->header->carried_end;
        stream->position = JITSCOPE_MAX(stream->position, carried_end);
    } else if (stream->next_sequence) {
        complain(stream, "the recorder fell behind");
        forget_all(stream);
    }
}

/* Returns the segment's state once all of it has been read, and until then JITSCOPE_CHANNEL_OPEN. */
static uint64_t read_segment(struct jitscope_channel_stream *stream,
                             const struct jitscope_mapped_segment *segment, uint64_t *budget,
                             struct jitscope_channel_record *scratch) {
    /* In this order: once the state has changed, the end is final. */
    uint64_t state = atomic_load_explicit(&segment->header->state, memory_order_acquire);
    uint64_t end = atomic_load_explicit(&segment->header->end, memory_order_acquire);
    if (end > segment->size || end < stream->position) {
        complain(stream, "its shared memory is damaged");
        return JITSCOPE_CHANNEL_CLOSED;
    }
    struct jitscope_reader reader = jitscope_reader_over(segment->header, end);
    reader.position = stream->position;
    while (*budget && jitscope_reader_left(&reader)) {
        struct jitscope_error error;
        if (jitscope_channel_read_record(&reader, &error, scratch) < 0)
            complain(stream, error.message);
        else
            apply(stream, scratch);
        *budget -= JITSCOPE_MIN(*budget, scratch->prefix.size);
    }
    stream->position = reader.position;
    if (reader.failed)
        return JITSCOPE_CHANNEL_CLOSED;
    return reader.position == end ? state : JITSCOPE_CHANNEL_OPEN;
}

bool jitscope_channel_stream_read(struct jitscope_channel_stream *stream, uint64_t budget,
                                  struct jitscope_channel_record *scratch) {
    while (stream->segments.count && !stream->ended) {
        struct jitscope_mapped_segment *segment = stream->segments.items;
        if (!stream->position)
            begin_segment(stream, segment);
        uint64_t state = read_segment(stream, segment, &budget, scratch);
        if (state == JITSCOPE_CHANNEL_OPEN)
            break;
        if (state == JITSCOPE_CHANNEL_BROKEN)
            complain(stream, "the library could not go on, as when memory or descriptors run out");
        stream->ended = state != JITSCOPE_CHANNEL_CONTINUED;
        stream->next_sequence = segment->sequence + 1;
        stream->position = 0;
        jitscope_mapped_segment_close(segment);
        memmove(segment, segment + 1, --stream->segments.count * sizeof *segment);
    }
    return budget == 0;
}

void jitscope_channel_stream_free(struct jitscope_channel_stream *stream) {
    for (size_t i = 0; i < stream->segments.count; i++)
        jitscope_mapped_segment_close(&stream->segments.items[i]);
    free(stream->segments.items);
    forget_all(stream);
}
