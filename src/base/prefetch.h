/* Hints for loops that would otherwise wait for memory. A hint may point anywhere.
 *
 * GCC drops calls to a function that only prefetches, unless it is inlined. */
#ifndef JITSCOPE_BASE_PREFETCH_H
#define JITSCOPE_BASE_PREFETCH_H

#include <stddef.h>
#include <stdint.h>

#define JITSCOPE_PREFETCHING __attribute__((always_inline)) static inline void

enum { JITSCOPE_CACHE_LINE = 64, JITSCOPE_PREFETCH_DISTANCE = 8 /* in turns of a loop */ };

/* Fetches up to four lines' worth from the start, with no branch on the size. */
JITSCOPE_PREFETCHING jitscope_prefetch_bytes(const void *start, size_t size) {
#pragma GCC unroll 4
    for (size_t offset = 0; offset < 4 * (size_t)JITSCOPE_CACHE_LINE; offset += JITSCOPE_CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)start + (offset < size ? offset : size - 1)));
}

#endif
