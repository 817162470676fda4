/* Many small allocations that are freed together. Zero it to start. Allocations return NULL when memory runs
 * out. */
#ifndef JITSCOPE_BASE_ARENA_H
#define JITSCOPE_BASE_ARENA_H

#include <stddef.h>

struct jitscope_arena {
    struct jitscope_arena_block *blocks;
    char *next;
    size_t left, block_size;
};

void jitscope_arena_free(struct jitscope_arena *arena);

/* Zeroed memory for `count` items, aligned to 8 bytes. */
void *jitscope_arena_allocate(struct jitscope_arena *arena, size_t count, size_t item_size);

/* A copy of `size` bytes with a NUL after it, aligned to 8 bytes. */
void *jitscope_arena_copy(struct jitscope_arena *arena, const void *bytes, size_t size);

#endif
