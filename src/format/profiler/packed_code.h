/* A description as compact bytes, laid out in docs/formats/channel.md. Addresses in it count from the entry
 * point, which is kept beside it, so a move leaves the bytes as they are. */
#ifndef JITSCOPE_FORMAT_PROFILER_PACKED_CODE_H
#define JITSCOPE_FORMAT_PROFILER_PACKED_CODE_H

#include <jitscope/code.h>

#include "base/array.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/reader.h"

enum { JITSCOPE_PACKED_CODE_LIMIT = 1 << 30 };

enum jitscope_packed_bytes {
    JITSCOPE_PACK_ALL_BYTES,
    JITSCOPE_PACK_BYTES_KEPT_ELSEWHERE, /* leave out those that can be read at the range's address */
};

/* Appends a description that has passed `jitscope_code_check`, all but its machine code. Returns 0, -ENOMEM
 * or -E2BIG. */
int jitscope_code_pack(struct jitscope_buffer *buffer, const struct jitscope_code *code);

/* Appends the machine code, which must follow. */
void jitscope_code_pack_bytes(struct jitscope_buffer *buffer, const struct jitscope_code *code,
                              enum jitscope_packed_bytes which);

/* What `jitscope_code_pack` wrote. */
struct jitscope_packed_code {
    const void *data;
    size_t size;
};

/* Zero it to start. It may be filled many times, and points into the bytes that it was last filled from. */
struct jitscope_unpacked_code {
    struct jitscope_code code;
    JITSCOPE_ARRAY(struct jitscope_range) ranges;
    JITSCOPE_ARRAY(struct jitscope_line) lines;
    JITSCOPE_ARRAY(struct jitscope_inline_call) inline_calls;
};

/* Reads untrusted bytes. Returns what `jitscope_code_check` does. */
int jitscope_code_unpack(struct jitscope_reader *reader, uint64_t entry, struct jitscope_error *error,
                         struct jitscope_unpacked_code *unpacked);
void jitscope_unpacked_code_free(struct jitscope_unpacked_code *unpacked);

#endif
