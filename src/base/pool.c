#include "base/pool.h"

#include <stdbool.h>
#include <stdlib.h>

#include "base/pages.h"

/* A pool takes huge pages only once it has shown that it will use them. */
enum { SMALL_BLOCK = 32 << 10, MOST_SMALL_BLOCKS = 16 };

struct jitscope_pool_link {
    struct jitscope_pool_link *next;
};

static void push(struct jitscope_pool_link **list, void *memory) {
    struct jitscope_pool_link *link = memory;
    link->next = *list;
    *list = link;
}

static void *pop(struct jitscope_pool_link **list) {
    struct jitscope_pool_link *link = *list;
    *list = link->next;
    return link;
}

void jitscope_pool_free(struct jitscope_pool *pool) {
    while (pool->blocks)
        free(pop(&pool->blocks));
    *pool = (struct jitscope_pool){0};
}

static bool add_block(struct jitscope_pool *pool) {
    size_t size = pool->block_count < MOST_SMALL_BLOCKS ? SMALL_BLOCK : JITSCOPE_HUGE_PAGE;
    char *block = size == SMALL_BLOCK ? malloc(size) : aligned_alloc(size, size);
    if (!block)
        return false;
    jitscope_pages_prefer_huge(block, size);
    push(&pool->blocks, block);
    pool->block_count++;
    pool->next = block + JITSCOPE_POOL_UNIT;
    pool->left = size - JITSCOPE_POOL_UNIT;
    return true;
}

static size_t units_in(size_t size) {
    return (size - 1) / JITSCOPE_POOL_UNIT + 1;
}

void *jitscope_pool_take(struct jitscope_pool *pool, size_t size) {
    size_t units = units_in(size), rounded = units * JITSCOPE_POOL_UNIT;
    if (units > JITSCOPE_POOL_MOST_UNITS)
        return malloc(size);
    if (pool->unused[units])
        return pop(&pool->unused[units]);
    if (rounded > pool->left && !add_block(pool))
        return NULL;
    void *record = pool->next;
    pool->next += rounded;
    pool->left -= rounded;
    return record;
}

void jitscope_pool_give_back(struct jitscope_pool *pool, void *record, size_t size) {
    size_t units = units_in(size);
    if (units > JITSCOPE_POOL_MOST_UNITS)
        free(record);
    else
        push(&pool->unused[units], record);
}
