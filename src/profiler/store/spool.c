#include "profiler/store/spool.h"

#include "base/array.h"
#include "base/file.h"
#include "base/must.h"

void jitscope_spool_init(struct jitscope_spool *spool, int fd, bool is_new_file) {
    *spool = (struct jitscope_spool){
        .fd = fd, .compressor = jitscope_must_have(ZSTD_createCCtx()), .is_held = is_new_file};
}

void jitscope_spool_deinit(struct jitscope_spool *spool) {
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(spool->streams); i++)
        jitscope_buffer_free(&spool->streams[i]);
    jitscope_buffer_free(&spool->output);
    jitscope_buffer_free(&spool->kept);
    ZSTD_freeCCtx(spool->compressor);
}

static void write_bytes(struct jitscope_spool *spool, const struct jitscope_buffer *bytes) {
    if (bytes->failed || spool->kept.failed)
        jitscope_must_give_up();
    if (!spool->failure)
        spool->failure = jitscope_file_write_all(spool->fd, bytes->data, bytes->size);
}

static void write_chunks(struct jitscope_spool *spool, const struct jitscope_buffer *chunks) {
    struct jitscope_reader file = jitscope_reader_over(chunks->data, chunks->size);
    struct jitscope_chunk chunk;
    for (size_t start = 0; jitscope_chunks_next(&file, &chunk); start = file.position)
        if (chunk.stream != JITSCOPE_STREAM_SAMPLES)
            jitscope_buffer_bytes(&spool->kept, file.data + start, file.position - start);
    write_bytes(spool, chunks);
}

/* Streams go out in their own order, so that no part of a file that is cut short refers to a missing one. */
static void flush_streams(struct jitscope_spool *spool, enum jitscope_stream last) {
    for (unsigned stream = 0; stream <= last; stream++) {
        struct jitscope_chunk chunk = {.stream = stream};
        if (stream == JITSCOPE_STREAM_DETAILS) {
            chunk.lowest_id = spool->lowest_detailed_id;
            chunk.highest_id = spool->highest_detailed_id;
        }
        if (spool->streams[stream].size && !spool->failure)
            jitscope_chunks_write(&spool->output, spool->compressor, &chunk, &spool->streams[stream]);
        jitscope_buffer_clear(&spool->streams[stream]);
    }
    if (spool->is_held)
        return;
    write_chunks(spool, &spool->output);
    spool->later_size += spool->output.size;
    jitscope_buffer_clear(&spool->output);
}

bool jitscope_spool_add(struct jitscope_spool *spool, enum jitscope_stream stream,
                        enum jitscope_record_type type, const struct jitscope_buffer *body, uint64_t id) {
    struct jitscope_buffer *records = &spool->streams[stream];
    if (stream == JITSCOPE_STREAM_DETAILS) {
        spool->lowest_detailed_id = records->size ? JITSCOPE_MIN(spool->lowest_detailed_id, id) : id;
        spool->highest_detailed_id = records->size ? JITSCOPE_MAX(spool->highest_detailed_id, id) : id;
    }
    jitscope_record_append(records, type, body->data, body->size);
    if (records->failed || body->failed)
        jitscope_must_give_up();
    if (records->size < JITSCOPE_USUAL_CHUNK_SIZE)
        return false;
    flush_streams(spool, stream);
    return stream == JITSCOPE_STREAM_SAMPLES;
}

void jitscope_spool_flush(struct jitscope_spool *spool) {
    flush_streams(spool, JITSCOPE_STREAM_SAMPLES);
}

struct jitscope_buffer jitscope_spool_hold(struct jitscope_spool *spool) {
    jitscope_spool_flush(spool);
    struct jitscope_buffer kept = spool->kept;
    spool->kept = (struct jitscope_buffer){0};
    spool->is_held = true;
    return kept;
}

void jitscope_spool_release(struct jitscope_spool *spool, const struct jitscope_buffer *opening) {
    struct jitscope_buffer header = {0};
    jitscope_chunks_write_header(&header);
    write_bytes(spool, &header);
    jitscope_buffer_free(&header);
    write_chunks(spool, opening);
    spool->opening_size = opening->size;
    spool->later_size = 0;
    spool->is_held = false;
    flush_streams(spool, JITSCOPE_STREAM_EVENTS);
}
