#include "profiler/report/gzip.h"

#include <libdeflate.h>

#include "base/must.h"

enum { LEVEL = 6 };

void jitscope_gzip_compress(struct jitscope_buffer *buffer) {
    if (buffer->failed)
        jitscope_must_give_up();
    struct libdeflate_compressor *compressor = jitscope_must_have(libdeflate_alloc_compressor(LEVEL));
    size_t bound = libdeflate_gzip_compress_bound(compressor, buffer->size);
    struct jitscope_buffer packed = {0};
    void *target = jitscope_must_have(jitscope_buffer_extend(&packed, bound));
    packed.size = libdeflate_gzip_compress(compressor, buffer->data, buffer->size, target, bound);
    libdeflate_free_compressor(compressor);
    jitscope_buffer_free(buffer);
    *buffer = packed;
}
