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

void jitscope_heap_prefer_huge_pages(void) {
    /* The reserve is only addresses, but a limit would count it. */
    if (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA))
        return;
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, LARGEST_FROM_HEAP);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    uintptr_t start = ((uintptr_t)sbrk(0) / HUGE_PAGE + 1) * HUGE_PAGE;
    mallopt(M_TOP_PAD, RESERVED);
    void *volatile growth = malloc(HUGE_PAGE);
    free(growth);
    mallopt(M_TOP_PAD, HUGE_PAGE);
    uintptr_t end = (uintptr_t)sbrk(0);
    if (end > start)
        madvise((void *)start, end - start, MADV_HUGEPAGE);
}
