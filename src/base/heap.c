/* A merge or a report visits tens of megabytes in no order. With small pages, a third of its time goes to
 * page faults and to misses of the TLB. */
#include "base/heap.h"

#include <limits.h>
#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20, LARGEST_FROM_HEAP = 32 << 20, RESERVED = 1 << 30 };

static int is_limited(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

/* The heap before its first huge page, which is taken and never touched. Its 500 small faults would be a
 * large part of a small job. */
static void *volatile skipped;

void jitscope_heap_prefer_huge_pages(void) {
    /* The reserve is only addresses, but a limit would count it. */
    if (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA))
        return;
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, LARGEST_FROM_HEAP);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    mallopt(M_TOP_PAD, RESERVED);
    void *volatile growth = malloc(HUGE_PAGE);
    uintptr_t next = (uintptr_t)growth;
    free(growth);
    mallopt(M_TOP_PAD, HUGE_PAGE);
    /* malloc has written just after that block, which settled the size of the page there. */
    uintptr_t start = ((next + HUGE_PAGE) / HUGE_PAGE + 1) * HUGE_PAGE, end = (uintptr_t)sbrk(0);
    if (start < end && end - start <= 2 * (uintptr_t)RESERVED &&
        madvise((void *)start, end - start, MADV_HUGEPAGE) == 0)
        skipped = malloc(start - next);
}
