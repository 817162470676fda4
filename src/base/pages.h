/* Faults and misses in the TLB are most of what large, fresh memory costs. */
#ifndef JITSCOPE_BASE_PAGES_H
#define JITSCOPE_BASE_PAGES_H

#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

enum { JITSCOPE_HUGE_PAGE = 2 << 20 };

/* Asks for huge pages wherever a whole one fits. The kernel is free to refuse. */
static inline void jitscope_pages_prefer_huge(void *memory, size_t size) {
    size_t skipped = -(uintptr_t)memory % JITSCOPE_HUGE_PAGE;
    if (size >= skipped + JITSCOPE_HUGE_PAGE)
        madvise((char *)memory + skipped, size - skipped, MADV_HUGEPAGE);
}

#endif
