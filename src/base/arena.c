#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

/* Blocks double in size, since a program may have thousands of arenas that hold little. */
enum { FIRST_BLOCK_SIZE = 512, BLOCK_SIZE = 64 * 1024, ALIGNMENT = 8 };

struct jitscope_arena_block {
    struct jitscope_arena_block *previous;
    _Alignas(ALIGNMENT) char bytes[];
};

void jitscope_arena_free(struct jitscope_arena *arena) {
    while (arena->blocks) {
        struct jitscope_arena_block *block = arena->blocks;
        arena->blocks = block->previous;
        free(block);
    }
    *arena = (struct jitscope_arena){0};
}

void *jitscope_arena_allocate(struct jitscope_arena *arena, size_t count, size_t item_size) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2)
        return NULL;
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (size > arena->left || !arena->next) {
        /* A large request gets a block to itself, so that the rest of the current one is not wasted. */
        bool alone = size > BLOCK_SIZE / 4;
        size_t room = arena->block_size ? JITSCOPE_MIN(2 * arena->block_size, BLOCK_SIZE) : FIRST_BLOCK_SIZE;
        room = JITSCOPE_MAX(room, size);
        struct jitscope_arena_block *block = calloc(1, sizeof *block + (alone ? size : room));
        if (!block)
            return NULL;
        block->previous = arena->blocks;
        arena->blocks = block;
        if (alone)
            return block->bytes;
        arena->next = block->bytes;
        arena->left = arena->block_size = room;
    }
    arena->next += size;
    arena->left -= size;
    return arena->next - size;
}

void *jitscope_arena_copy(struct jitscope_arena *arena, const void *bytes, size_t size) {
    void *copy = jitscope_arena_allocate(arena, size + 1, 1);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}
