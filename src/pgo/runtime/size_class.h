#ifndef JITSCOPE_PGO_RUNTIME_SIZE_CLASS_H
#define JITSCOPE_PGO_RUNTIME_SIZE_CLASS_H

#include <stdint.h>

/* The class of a memory operation's size, as JITSCOPE_RT_MEMOP_SIZE describes. Each class is in itself, so a
 * size that matches a cell needs no rounding. */
static inline uint64_t jitscope_size_class(uint64_t size) {
    enum { LAST_SMALL = 8, LAST_POWER = 512, TOP_BIT = 63 };
    /* Free of branches, since sizes are hard to predict. */
    uint64_t capped = size > LAST_POWER ? LAST_POWER + 1 : size;
    uint64_t power = UINT64_C(1) << (TOP_BIT - __builtin_clzll(capped | 1));
    uint64_t rounded = power + (capped != power);
    uint64_t is_small = -(uint64_t)(capped <= LAST_SMALL);
    return (capped & is_small) | (rounded & ~is_small);
}

#endif
