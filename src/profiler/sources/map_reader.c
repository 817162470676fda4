#include "profiler/sources/map_reader.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/must.h"

enum { PIECE_SIZE = JITSCOPE_MAP_LINE_LIMIT, STDIO_BUFFER_SIZE = 4096 };

/* The lines that were found at one look. */
struct batch {
    uint64_t start; /* offsets in the file */
    uint64_t end;
    uint64_t earliest;
    uint64_t latest;
    uint64_t first_latest;  /* for its first line */
    uint64_t last_earliest; /* for its last */
    bool is_final;
};

/* stdio writes whole buffers, and so stops in the middle of a line. */
static bool looks_buffered(const struct jitscope_map_reader *reader, uint64_t size) {
    char last;
    return size > 0 && size % STDIO_BUFFER_SIZE == 0 && size - reader->tail.offset >= STDIO_BUFFER_SIZE &&
           pread(reader->tail.fd, &last, 1, (off_t)size - 1) == 1 && last != '\n';
}

/* The file's modification time on our clock. It is that of the kernel's last tick before the write. */
static uint64_t tick_of_last_write(const struct stat *status, uint64_t now) {
    uint64_t wall_now = jitscope_clock_read(CLOCK_REALTIME);
    uint64_t age = wall_now - JITSCOPE_MIN(jitscope_clock_nanoseconds(status->st_mtim), wall_now);
    return now - JITSCOPE_MIN(age, now);
}

static struct batch date_batch(struct jitscope_map_reader *reader, const struct stat *status,
                               uint64_t first_by) {
    uint64_t now = jitscope_clock_now(), tick = tick_of_last_write(status, now);
    struct batch batch = {.start = reader->tail.offset, .end = (uint64_t)status->st_size};
    batch.latest = JITSCOPE_MAX(JITSCOPE_MIN(tick + JITSCOPE_LONGEST_TICK, now), reader->last_arrival);
    batch.first_latest = JITSCOPE_MAX(JITSCOPE_MIN(first_by, batch.latest), reader->last_arrival);
    batch.earliest = batch.last_earliest = reader->last_arrival;

    reader->is_buffered |= looks_buffered(reader, batch.end);
    if (reader->is_buffered)
        return batch;
    uint64_t quiet_until = jitscope_recorder_readiness(reader->lines.recorder).quiet_until;
    if (reader->is_watched && reader->looked && quiet_until < batch.first_latest)
        batch.earliest = JITSCOPE_MAX(batch.earliest, quiet_until);
    batch.last_earliest = JITSCOPE_MAX(batch.earliest, tick);
    return batch;
}

static void take_line(struct jitscope_map_reader *reader, const struct batch *batch, const uint8_t *line,
                      size_t length, uint64_t offset) {
    uint64_t latest = offset == batch->start ? batch->first_latest : batch->latest;
    uint64_t earliest = offset + length == batch->end ? batch->last_earliest : batch->earliest;
    struct jitscope_stamp stamp = {reader->pid, JITSCOPE_ROUTE_PERF_MAP, latest,
                                   latest - JITSCOPE_MIN(earliest, latest)};
    jitscope_map_line_load(&reader->lines, &stamp, (const char *)line, length, offset);
}

static void take_lines(struct jitscope_map_reader *reader, const struct batch *batch,
                       struct jitscope_reader *bytes) {
    for (size_t left; (left = jitscope_reader_left(bytes));) {
        uint64_t offset = reader->tail.offset + bytes->position;
        const uint8_t *line = bytes->data + bytes->position, *newline = memchr(line, '\n', left);
        bool ends_file = batch->is_final && offset + left == batch->end;
        bool too_long = !newline && left == PIECE_SIZE;
        if (!newline && !ends_file && !too_long)
            return;
        size_t length = newline ? (size_t)(newline + 1 - line) : left;
        if (!reader->in_long_line)
            take_line(reader, batch, line, length, offset);
        reader->in_long_line = too_long;
        bytes->position += length;
    }
}

void jitscope_map_reader_poll(struct jitscope_map_reader *reader, uint64_t first_by, bool is_final,
                              struct jitscope_buffer *scratch) {
    struct stat status;
    if (fstat(reader->tail.fd, &status) < 0)
        return;
    struct batch batch = date_batch(reader, &status, first_by);
    batch.is_final = is_final;
    reader->looked = true;
    for (;;) {
        struct jitscope_reader bytes;
        uint64_t left = batch.end - JITSCOPE_MIN(batch.end, reader->tail.offset);
        if (!jitscope_tail_read(&reader->tail, JITSCOPE_MIN(left, PIECE_SIZE), scratch, &bytes))
            continue;
        take_lines(reader, &batch, &bytes);
        jitscope_tail_consume(&reader->tail, &bytes);
        if (bytes.position > 0)
            reader->last_arrival = batch.latest;
        if (bytes.position == 0 || left <= PIECE_SIZE)
            return;
    }
}
