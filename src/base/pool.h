/* Many small records that come and go one by one, where malloc's page faults would be most of their cost.
 * Zero it to start. The room of a record that is given back goes to the next of about its size. */
#ifndef JITSCOPE_BASE_POOL_H
#define JITSCOPE_BASE_POOL_H

#include <stddef.h>

enum { JITSCOPE_POOL_UNIT = 16, JITSCOPE_POOL_MOST_UNITS = 32 };

struct jitscope_pool {
    struct jitscope_pool_link *blocks;
    struct jitscope_pool_link *unused[JITSCOPE_POOL_MOST_UNITS + 1]; /* by their size in units */
    size_t block_count;
    char *next;
    size_t left;
};

/* Every record must have been given back. */
void jitscope_pool_free(struct jitscope_pool *pool);

/* Memory that is not zeroed, or NULL. `size` is not 0. */
void *jitscope_pool_take(struct jitscope_pool *pool, size_t size);

/* `size` is the one that the record was taken with. */
void jitscope_pool_give_back(struct jitscope_pool *pool, void *record, size_t size);

#endif
