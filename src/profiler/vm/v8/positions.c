#include "profiler/vm/v8/positions.h"

#include "base/must.h"
#include "base/reader.h"

enum { SCRIPT_BITS = 30, INLINING_BITS = 16, MAX_POSITIONS = 256 * 1024 };

/* The first four bytecodes are prefixes: Wide, ExtraWide, and those that a debugger puts in their place. */
enum { PREFIX_COUNT = 4 };

struct jitscope_v8_position jitscope_v8_position_unpack(uint64_t packed) {
    if (packed & 1) /* a line of V8's own C++ */
        return (struct jitscope_v8_position){.in_script = -1};
    return (struct jitscope_v8_position){.in_script = (int32_t)(packed >> 1 & ((1U << SCRIPT_BITS) - 1)) - 1,
                                         .inlining = (uint32_t)(packed >> (1 + SCRIPT_BITS)) &
                                                     ((1U << INLINING_BITS) - 1)};
}

static uint64_t unzigzag(uint64_t number) {
    return number >> 1 ^ -(number & 1);
}

struct jitscope_v8_positions jitscope_v8_positions_decode(const struct jitscope_v8_offsets *format,
                                                          const struct jitscope_buffer *table) {
    struct jitscope_v8_positions positions = {0};
    struct jitscope_reader reader = jitscope_reader_over(table->data, table->size);
    /* Offsets count from the function's entry, which comes just before its first instruction. */
    uint64_t since_entry = 0, packed = 0;
    while (jitscope_reader_left(&reader)) {
        uint64_t step = jitscope_reader_uleb(&reader) >> format->position_flag_bits;
        since_entry += step;
        packed += unzigzag(jitscope_reader_uleb(&reader));
        if (reader.failed || since_entry > INT32_MAX || positions.count == MAX_POSITIONS) {
            positions.count = 0;
            break;
        }
        struct jitscope_v8_position position = jitscope_v8_position_unpack(packed);
        position.offset = since_entry ? (uint32_t)since_entry - 1 : 0;
        JITSCOPE_MUST_APPEND(&positions, position);
    }
    return positions;
}

/* With its prefix; 0 if there is no such bytecode. */
static size_t measure_bytecode(const struct jitscope_v8_bytecode_sizes *sizes,
                               const struct jitscope_buffer *bytecode, size_t offset) {
    uint8_t first = bytecode->data[offset];
    if (first >= PREFIX_COUNT)
        return sizes->sizes[0][first];
    return offset + 1 < bytecode->size ? 1U + sizes->sizes[1 + first % 2][bytecode->data[offset + 1]] : 0;
}

void jitscope_v8_positions_to_baseline(struct jitscope_v8_positions *positions,
                                       const struct jitscope_v8_bytecode_sizes *sizes,
                                       const struct jitscope_buffer *bytecode,
                                       const struct jitscope_buffer *table) {
    struct jitscope_reader reader = jitscope_reader_over(table->data, table->size);
    uint32_t in_code = (uint32_t)jitscope_reader_uleb(&reader); /* past the prologue */
    size_t offset = 0, next = 0, size;
    while (offset < bytecode->size && (size = measure_bytecode(sizes, bytecode, offset)) > 0) {
        offset += size;
        for (; next < positions->count && positions->items[next].offset < offset; next++)
            positions->items[next].offset = in_code;
        in_code += (uint32_t)jitscope_reader_uleb(&reader);
    }
    bool agree = offset == bytecode->size && !reader.failed && !jitscope_reader_left(&reader);
    positions->count = agree ? next : 0;
}
