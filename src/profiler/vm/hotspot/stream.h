/* The numbers of HotSpot's CompressedReadStream, in which it keeps line tables and scopes. */
#ifndef JITSCOPE_PROFILER_VM_HOTSPOT_STREAM_H
#define JITSCOPE_PROFILER_VM_HOTSPOT_STREAM_H

#include "base/reader.h"

/* Pack200's UNSIGNED5. From JDK 20 on, it leaves out the byte 0. */
static inline uint32_t jitscope_hotspot_stream_unsigned(struct jitscope_reader *reader, int version) {
    enum { LONGEST = 5, FIRST_CONTINUING = 192, BITS = 6, FIRST_WITHOUT_ZERO = 20 };
    uint32_t sum = 0, excluded = version >= FIRST_WITHOUT_ZERO;
    for (unsigned i = 0; i < LONGEST; i++) {
        uint32_t byte = jitscope_reader_u8(reader);
        reader->failed |= byte < excluded;
        sum += (byte - excluded) << BITS * i;
        if (byte < FIRST_CONTINUING)
            break;
    }
    return sum;
}

/* In two's complement, so that adding it cannot overflow. */
static inline uint32_t jitscope_hotspot_stream_signed(struct jitscope_reader *reader, int version) {
    uint32_t value = jitscope_hotspot_stream_unsigned(reader, version);
    return value >> 1 ^ -(value & 1);
}

#endif
