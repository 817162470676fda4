#include "profiler/store/segments.h"

#include <errno.h>

#include "base/must.h"

/* Real recordings expand some ten times. */
enum { MAX_EXPANSION = 1024 };

/* Version 1 has one segment. */
static size_t next_header(const struct jitscope_reader *file, unsigned version) {
    char wanted[] = JITSCOPE_RECORDING_MAGIC;
    wanted[sizeof wanted - 1] = (char)version;
    const uint8_t *found =
        version > 1 ? memmem(file->data + file->position, jitscope_reader_left(file), wanted, sizeof wanted)
                    : NULL;
    return found ? (size_t)(found - file->data) : file->size;
}

static bool is_at_header(struct jitscope_reader file, unsigned version) {
    file.size = JITSCOPE_MIN(file.size, file.position + sizeof JITSCOPE_RECORDING_MAGIC);
    return jitscope_reader_left(&file) && next_header(&file, version) == file.position;
}

/* Moves from a segment's first chunk to the next header, and returns how far the chunks expand. */
static uint64_t read_segment(struct jitscope_reader *file, unsigned version,
                             struct jitscope_file_segment *segment) {
    uint64_t expanded = 0;
    struct jitscope_reader last = *file;
    segment->chunks = *file;
    for (struct jitscope_chunk chunk; !is_at_header(*file, version);) {
        struct jitscope_reader before = *file;
        if (!jitscope_chunks_next(file, &chunk))
            break;
        last = before;
        if (chunk.stream > JITSCOPE_STREAM_DETAILS && chunk.stream <= JITSCOPE_STREAM_RESTATED)
            expanded += jitscope_chunks_unpacked_size(&chunk);
    }
    segment->chunks.size = file->position;
    /* A chunk that was cut short, with another segment put after it, may still seem whole by its size. */
    if (jitscope_reader_left(file) && !is_at_header(*file, version)) {
        file->position = next_header(&last, version);
        if (file->position < segment->chunks.size)
            segment->chunks.size = last.position;
    }
    return expanded;
}

int jitscope_segments_find(const void *bytes, size_t size, struct jitscope_error *error,
                           struct jitscope_segments *segments_out) {
    struct jitscope_reader file = jitscope_reader_over(bytes, size);
    struct jitscope_segments segments = {.room = JITSCOPE_MAX_CHUNK_SIZE + (uint64_t)MAX_EXPANSION * size};
    uint64_t expanded = 0;
    do {
        struct jitscope_file_segment segment = {.start = file.position};
        int result = jitscope_chunks_read_header(&file, error);
        if (result > 0) {
            segments.version = (unsigned)result;
            expanded += read_segment(&file, segments.version, &segment);
        }
        if (result > 0 && expanded > segments.room)
            result =
                jitscope_error_set(error, -EFBIG,
                                   "by offset %zu the events and samples pass the limit of 256 MiB plus %d "
                                   "times the file's size, which no real run does; record again",
                                   file.position, MAX_EXPANSION);
        if (result < 0) {
            free(segments.list.items);
            return result;
        }
        JITSCOPE_MUST_APPEND(&segments.list, segment);
    } while (jitscope_reader_left(&file));
    *segments_out = segments;
    return 0;
}
