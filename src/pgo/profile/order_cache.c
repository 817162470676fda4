#include "pgo/profile/order_cache.h"

/* The name's MD5 in the file is what identifies it, and this has only to notice damage. Its multiplications
 * do not wait for each other as those of jitscope_hash_bytes() do. */
static uint64_t checksum(const char *text, size_t size) {
    enum { ROTATION = 7, WORD_BITS = 64 };
    const uint64_t odd_multiplier = 0x9e3779b97f4a7c15U;
    uint64_t sum = size, word;
    if (size < sizeof word)
        return jitscope_hash_bytes(text, size);
    for (size_t offset = 0; offset < size; offset += sizeof word) {
        memcpy(&word, text + JITSCOPE_MIN(offset, size - sizeof word), sizeof word);
        sum = (sum << ROTATION | sum >> (WORD_BITS - ROTATION)) + word * odd_multiplier;
    }
    return sum;
}

uint64_t jitscope_order_cache_digest(const struct jitscope_hashed_name *name,
                                     const struct jitscope_profile_record *shape, bool pseudo) {
    return jitscope_shape_key(checksum(name->text, name->size) + pseudo, shape);
}

void jitscope_order_cache_flush(struct jitscope_order_cache *cache, struct jitscope_sums *store) {
    for (size_t i = 0; cache->runs && i < cache->entries.count; i++) {
        if (i + JITSCOPE_PREFETCH_DISTANCE < cache->entries.count)
            __builtin_prefetch(&cache->entries.items[i + JITSCOPE_PREFETCH_DISTANCE].function->merges);
        jitscope_sums_count_merges(store, cache->entries.items[i].function, (int64_t)cache->runs);
    }
    cache->runs = 0;
}

void jitscope_order_cache_destroy(struct jitscope_order_cache *cache) {
    for (struct jitscope_order_cache *next; cache; cache = next) {
        next = cache->next;
        free(cache->entries.items);
        free(cache);
    }
}
