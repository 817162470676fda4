#include "cli/jit/heap.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

/* Below the size from which malloc maps each block by itself. */
#define LARGEST_BLOCK ((size_t)64 << 10)

void jitscope_jit_retire_heap(void) {
    malloc_trim(0);
    struct mallinfo2 heap = mallinfo2();
    /* malloc cuts a block from the top of the heap only when no free chunk is large enough. */
    uintptr_t end = (uintptr_t)sbrk(0), top = end - heap.keepcost, bottom = end - heap.arena;
    for (size_t size = LARGEST_BLOCK; size >= 2 * sizeof(void *); size /= 2) {
        void *block;
        do // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the blocks are meant to stay
            block = malloc(size);
        while ((uintptr_t)block >= bottom && (uintptr_t)block < top);
        free(block);
    }
}
