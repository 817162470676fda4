#include "profiler/store/chunks.h"

#include <errno.h>
#include <inttypes.h>

#include "base/must.h"
#include "base/text.h"

enum { MAGIC_SIZE = sizeof JITSCOPE_RECORDING_MAGIC - 1 };

/* A block's header, and one byte to repeat. */
enum { SMALLEST_ZSTD_BLOCK = 4 };

void jitscope_chunks_write_header(struct jitscope_buffer *file) {
    jitscope_buffer_bytes(file, JITSCOPE_RECORDING_MAGIC, MAGIC_SIZE);
    jitscope_buffer_uleb(file, JITSCOPE_RECORDING_VERSION);
}

/* zstd's checksum covers the records. This covers the few bytes before them. */
static uint8_t check_byte(const uint8_t *bytes, size_t size) {
    uint8_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += bytes[i];
    return (uint8_t)~sum;
}

void jitscope_chunks_write(struct jitscope_buffer *file, ZSTD_CCtx *compressor,
                           const struct jitscope_chunk *chunk, const struct jitscope_buffer *records) {
    size_t bound = ZSTD_compressBound(records->size);
    void *packed = jitscope_must_have(malloc(bound));
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(compressor, packed, bound, records->data, records->size);
    if (ZSTD_isError(size))
        jitscope_must_give_up();
    size_t start = file->size;
    jitscope_buffer_uleb(file, chunk->stream);
    jitscope_buffer_uleb(file, chunk->lowest_id);
    jitscope_buffer_uleb(file, chunk->highest_id);
    jitscope_buffer_uleb(file, size);
    if (!file->failed)
        jitscope_buffer_u8(file, check_byte(file->data + start, file->size - start));
    jitscope_buffer_bytes(file, packed, size);
    free(packed);
}

static const char *advice_for(const char *magic) {
    if (jitscope_text_starts_with(magic, "PERFILE"))
        return "it is perf's, so convert it with `jitscope import`";
    if (jitscope_text_starts_with(magic, "DTiJ") || jitscope_text_starts_with(magic, "JiTD"))
        return "it is a jitdump, which has no samples, so list it with `jitscope events`";
    return "make one with `jitscope run -- COMMAND`";
}

int jitscope_chunks_read_header(struct jitscope_reader *file, struct jitscope_error *error) {
    char magic[MAGIC_SIZE + 1] = {0};
    jitscope_reader_copy(file, magic, MAGIC_SIZE);
    uint64_t version = jitscope_reader_uleb(file);
    if (file->failed || strcmp(magic, JITSCOPE_RECORDING_MAGIC) != 0)
        return jitscope_error_set(error, -EINVAL,
                                  "not a jitscope recording (expected \"%s\" at offset 0); %s",
                                  JITSCOPE_RECORDING_MAGIC, advice_for(magic));
    if (version < JITSCOPE_OLDEST_RECORDING_VERSION || version > JITSCOPE_RECORDING_VERSION)
        return jitscope_error_set(error, -ENOTSUP,
                                  "the format version at offset %d is %" PRIu64
                                  ", but this jitscope reads up to version %d; use a newer jitscope",
                                  MAGIC_SIZE, version, JITSCOPE_RECORDING_VERSION);
    return (int)version;
}

bool jitscope_chunks_next(struct jitscope_reader *file, struct jitscope_chunk *chunk_out) {
    struct jitscope_reader rest = *file;
    chunk_out->stream = jitscope_reader_uleb(&rest);
    chunk_out->lowest_id = jitscope_reader_uleb(&rest);
    chunk_out->highest_id = jitscope_reader_uleb(&rest);
    uint64_t size = jitscope_reader_uleb(&rest);
    uint8_t expected = check_byte(file->data + file->position, rest.position - file->position);
    rest.failed |= jitscope_reader_u8(&rest) != expected;
    chunk_out->packed = jitscope_reader_slice(&rest, size);
    if (!rest.failed)
        *file = rest;
    return !rest.failed;
}

size_t jitscope_chunks_unpacked_size(const struct jitscope_chunk *chunk) {
    unsigned long long size = ZSTD_getFrameContentSize(chunk->packed.data, chunk->packed.size);
    uint64_t most = (uint64_t)chunk->packed.size / SMALLEST_ZSTD_BLOCK * ZSTD_BLOCKSIZE_MAX;
    return size <= JITSCOPE_MAX_CHUNK_SIZE && size <= most ? size : 0;
}

uint32_t jitscope_chunks_checksum(const struct jitscope_chunk *chunk) {
    struct jitscope_reader frame = chunk->packed;
    frame.position = frame.size - JITSCOPE_MIN(frame.size, sizeof(uint32_t));
    return jitscope_reader_u32(&frame);
}

bool jitscope_chunks_unpack(const struct jitscope_chunk *chunk, ZSTD_DCtx *decompressor,
                            struct jitscope_buffer *records) {
    size_t size = jitscope_chunks_unpacked_size(chunk);
    jitscope_buffer_clear(records);
    void *target = jitscope_must_have(jitscope_buffer_extend(records, size));
    return ZSTD_decompressDCtx(decompressor, target, size, chunk->packed.data, chunk->packed.size) == size;
}
