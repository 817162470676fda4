/* V8's tables from offsets in code to positions in scripts, on bytes. */
#ifndef JITSCOPE_PROFILER_VM_V8_POSITIONS_H
#define JITSCOPE_PROFILER_VM_V8_POSITIONS_H

#include "base/array.h"
#include "base/buffer.h"
#include "profiler/vm/v8/layout.h"

struct jitscope_v8_position {
    uint32_t offset;
    int32_t in_script; /* in UTF-16 units; negative for none */
    uint32_t inlining; /* from 1; 0 for the function's own code */
};

struct jitscope_v8_positions {
    struct jitscope_v8_position *items; /* sorted by offset; to be freed */
    size_t count, capacity;
};

/* The size of each bytecode with its operands: plain, wide and extra wide. */
struct jitscope_v8_bytecode_sizes {
    size_t count; /* 0 if they are not known */
    uint8_t sizes[3][256];
};

/* From V8's 64 bits. */
struct jitscope_v8_position jitscope_v8_position_unpack(uint64_t packed);

/* Gives none for a table that is malformed. */
struct jitscope_v8_positions jitscope_v8_positions_decode(const struct jitscope_v8_offsets *format,
                                                          const struct jitscope_buffer *table);

/* Turns offsets in bytecode into offsets in its baseline code, given the table of how much machine code each
   bytecode has. Leaves none if those do not agree. */
void jitscope_v8_positions_to_baseline(struct jitscope_v8_positions *positions,
                                       const struct jitscope_v8_bytecode_sizes *sizes,
                                       const struct jitscope_buffer *bytecode,
                                       const struct jitscope_buffer *table);

#endif
