/* The sums of an indexed file's records, in that file's order. Indexed files of one program list the same
 * records in the same order, so the next such file finds its sums here, without a search or a lock. One
 * thread at a time uses an order cache. */
#ifndef JITSCOPE_PGO_PROFILE_ORDER_CACHE_H
#define JITSCOPE_PGO_PROFILE_ORDER_CACHE_H

#include "pgo/profile/sums.h"

struct jitscope_order_cache_entry {
    uint64_t name_hash;
    uint64_t digest; /* of the name's bytes, the function's hash and its shape */
    struct jitscope_function_sum *function;
};

/* Zero it to start. */
struct jitscope_order_cache {
    struct jitscope_order_cache *next;
    uint64_t name_count; /* of the last file */
    bool complete;
    uint64_t runs; /* files that followed it to its end, which the sums do not count yet */
    JITSCOPE_ARRAY(struct jitscope_order_cache_entry) entries;
};

uint64_t jitscope_order_cache_digest(const struct jitscope_hashed_name *name,
                                     const struct jitscope_profile_record *shape, bool pseudo);

/* Counts the runs in the sums. */
void jitscope_order_cache_flush(struct jitscope_order_cache *cache, struct jitscope_sums *store);

/* Frees a list. */
void jitscope_order_cache_destroy(struct jitscope_order_cache *cache);

#endif
