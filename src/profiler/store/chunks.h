/* The outer layer of a segment: a header, then checksummed, compressed chunks. */
#ifndef JITSCOPE_PROFILER_STORE_CHUNKS_H
#define JITSCOPE_PROFILER_STORE_CHUNKS_H

#include <zstd.h>

#include "base/error.h"
#include "profiler/store/layout.h"

enum { JITSCOPE_USUAL_CHUNK_SIZE = 256 << 10, JITSCOPE_MAX_CHUNK_SIZE = 256 << 20 };

struct jitscope_chunk {
    uint64_t stream;
    uint64_t lowest_id; /* of the code that a details chunk speaks of, so that it can be skipped unread */
    uint64_t highest_id;
    struct jitscope_reader packed;
};

void jitscope_chunks_write_header(struct jitscope_buffer *file);
void jitscope_chunks_write(struct jitscope_buffer *file, ZSTD_CCtx *compressor,
                           const struct jitscope_chunk *chunk, const struct jitscope_buffer *records);

/* Returns the version, or a negative errno. */
int jitscope_chunks_read_header(struct jitscope_reader *file, struct jitscope_error *error);

/* Fails at the end, and at a chunk that is cut short or has a damaged head, where it leaves `file` at
 * the chunk's start. */
bool jitscope_chunks_next(struct jitscope_reader *file, struct jitscope_chunk *chunk_out);

/* The size of the records, as the chunk declares it; 0 if it cannot be true. */
size_t jitscope_chunks_unpacked_size(const struct jitscope_chunk *chunk);

/* The one that the chunk declares, which `jitscope_chunks_unpack` holds it to. */
uint32_t jitscope_chunks_checksum(const struct jitscope_chunk *chunk);

/* Replaces the contents of `records`. Fails if the chunk is damaged. */
bool jitscope_chunks_unpack(const struct jitscope_chunk *chunk, ZSTD_DCtx *decompressor,
                            struct jitscope_buffer *records);

#endif
