/* The layouts of the binaries seen lately, shared between threads. Its size depends on the largest input, and
 * not on how many there are. */
#ifndef JITSCOPE_PGO_PROFILE_LAYOUT_CACHE_H
#define JITSCOPE_PGO_PROFILE_LAYOUT_CACHE_H

#include "pgo/profile/layout.h"

/* Zero it and set `lock` and `store` to start. */
struct jitscope_layout_cache {
    pthread_mutex_t lock;
    struct jitscope_sums *store;                           /* takes the counts of a layout that is dropped */
    JITSCOPE_ARRAY(struct jitscope_cached_layout) entries; /* oldest first */
    uint64_t clock;
    size_t size, largest_input;
};

void jitscope_layout_cache_free(struct jitscope_layout_cache *cache);

/* Lends the layout that a module has, decoding it if it is new. Returns 0, -EBADMSG or -ENOMEM. */
int jitscope_layout_cache_acquire(struct jitscope_layout_cache *cache,
                                  const struct jitscope_profraw_module *module, struct jitscope_error *error,
                                  struct jitscope_slide *slide_out,
                                  struct jitscope_module_layout **layout_out);
void jitscope_layout_cache_release(struct jitscope_layout_cache *cache,
                                   const struct jitscope_module_layout *layout);

/* Drops layouts, the least recently used first, until the cache is within its size. Returns 0 or -ENOMEM. */
int jitscope_layout_cache_trim(struct jitscope_layout_cache *cache, size_t input_size);

/* Moves all counts into the store, and drops the layouts, whose memory writing can then use. No thread may be
 * adding. Returns 0 or -ENOMEM. */
int jitscope_layout_cache_flush(struct jitscope_layout_cache *cache);

#endif
