#include "format/profiler/perf/stream.h"

#include <errno.h>

/* Stack copies that are mostly unused compress a few hundred times. */
enum { MAX_EXPANSION = 4096 };

int jitscope_perf_damaged(struct jitscope_error *error, size_t offset, const char *expected) {
    return jitscope_error_set(error, -EINVAL, "damaged at offset %zu: expected %s; record it again", offset,
                              expected);
}

int jitscope_perf_out_of_memory(struct jitscope_error *error) {
    return jitscope_error_set(error, -ENOMEM, "out of memory");
}

void jitscope_perf_stream_free(struct jitscope_perf_stream *stream) {
    ZSTD_freeDCtx(stream->decompressor);
    jitscope_buffer_free(&stream->expanded);
}

/* Returns 1; 0 if the rest is no whole record; or a negative errno. */
static int cut_record(const struct jitscope_perf_stream *stream, struct jitscope_reader *records,
                      struct jitscope_error *error, struct jitscope_perf_raw_record *record_out) {
    struct jitscope_reader ahead = *records;
    jitscope_reader_copy(&ahead, &record_out->header, sizeof record_out->header);
    size_t size = record_out->header.size;
    if (ahead.failed || size > jitscope_reader_left(records))
        return 0;
    if (size < sizeof record_out->header)
        return jitscope_perf_damaged(error, stream->offset, "a record of at least 8 bytes");
    record_out->whole = jitscope_reader_slice(records, size);
    record_out->body = jitscope_reader_slice(&ahead, size - sizeof record_out->header);
    return 1;
}

static int expand_more(struct jitscope_perf_stream *stream, struct jitscope_error *error) {
    jitscope_buffer_consume(&stream->expanded, stream->expanded_position);
    stream->expanded_position = 0;
    size_t room = ZSTD_DStreamOutSize();
    ZSTD_outBuffer output = {jitscope_buffer_extend(&stream->expanded, room), room, 0};
    if (!output.dst)
        return jitscope_perf_out_of_memory(error);
    if (ZSTD_isError(ZSTD_decompressStream(stream->decompressor, &output, &stream->compressed)))
        return jitscope_perf_damaged(error, stream->offset, "records compressed with zstd");
    stream->expanded.size -= room - output.pos;
    stream->expanded_size += output.pos;
    stream->has_more_to_expand = stream->compressed.pos < stream->compressed.size || output.pos == room;
    if (stream->expanded_size / MAX_EXPANSION > stream->records.size)
        return jitscope_perf_damaged(error, stream->offset,
                                     "records that expand to at most 4096 times the file's size");
    return 0;
}

static int next_expanded(struct jitscope_perf_stream *stream, struct jitscope_error *error,
                         struct jitscope_perf_raw_record *record_out) {
    for (;;) {
        struct jitscope_reader records = jitscope_reader_over(stream->expanded.data, stream->expanded.size);
        records.position = stream->expanded_position;
        int result = cut_record(stream, &records, error, record_out);
        stream->expanded_position = records.position;
        if (result != 0 || !stream->has_more_to_expand || (result = expand_more(stream, error)) < 0)
            return result;
    }
}

/* Returns 0 for a compressed record, and otherwise as jitscope_perf_stream_next does. */
static int open_record(struct jitscope_perf_stream *stream, struct jitscope_error *error,
                       struct jitscope_perf_raw_record *record) {
    struct jitscope_reader *body = &record->body;
    switch (record->header.type) {
    case JITSCOPE_PERF_RECORD_TRACING_DATA:
        *body = jitscope_reader_slice(&stream->records, jitscope_reader_u32(body));
        return 1;
    case JITSCOPE_PERF_RECORD_HARDWARE_TRACE:
        *body = jitscope_reader_slice(&stream->records, jitscope_reader_u64(body));
        return 1;
    case JITSCOPE_PERF_RECORD_COMPRESSED_WITH_SIZE:
        *body = jitscope_reader_slice(body, jitscope_reader_u64(body));
        break;
    case JITSCOPE_PERF_RECORD_COMPRESSED:
        break;
    default:
        return 1;
    }
    if (body->failed)
        return jitscope_perf_damaged(error, stream->offset, "records compressed with zstd");
    if (!stream->decompressor && !(stream->decompressor = ZSTD_createDCtx()))
        return jitscope_perf_out_of_memory(error);
    stream->compressed = (ZSTD_inBuffer){body->data, body->size, 0};
    stream->has_more_to_expand = body->size > 0;
    return 0;
}

int jitscope_perf_stream_next(struct jitscope_perf_stream *stream, struct jitscope_error *error,
                              struct jitscope_perf_raw_record *record_out) {
    int result;
    while ((result = next_expanded(stream, error, record_out)) == 0) {
        stream->offset = stream->records.position;
        if ((result = cut_record(stream, &stream->records, error, record_out)) <= 0 ||
            (result = open_record(stream, error, record_out)) != 0)
            break;
    }
    return result;
}
