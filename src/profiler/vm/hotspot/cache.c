#include "profiler/vm/hotspot/cache.h"

#include "base/clock.h"
#include "base/must.h"

/* Between two owners of an address lie a collection that unloads, and a compilation or the loading of a
 * class.
 */
#define TRUSTED_FOR (5 * JITSCOPE_MILLISECOND)
/* While the JVM is seen to free things, what is read later than this may not be what was sampled. */
#define SAFE_DELAY (2 * TRUSTED_FOR)
#define WARY_FOR (JITSCOPE_SECOND / 4)
#define FIRST_AGE_TO_EVICT (64 * JITSCOPE_SECOND)

enum { MAX_FOOTPRINT = 24 << 20, LONGEST_WITNESS = 1024 };

static uint64_t hash_on(uint64_t hash, const void *bytes, size_t size) {
    return jitscope_hash_u64(hash ^ jitscope_hash_bytes(bytes, size));
}

void jitscope_hotspot_entry_rely(struct jitscope_hotspot_entry *entry, uint64_t address, const void *bytes,
                                 size_t size) {
    if (entry->witness_count == JITSCOPE_HOTSPOT_MAX_WITNESSES || size == 0)
        return;
    size = JITSCOPE_MIN(size, LONGEST_WITNESS);
    entry->witnesses[entry->witness_count++] = (struct jitscope_vm_span){address, size};
    entry->hash = hash_on(entry->hash, bytes, size);
}

/* The last samples of a process are read after it has gone, when nothing can have changed any more. */
static bool holds(const struct jitscope_hotspot_cache *cache, const struct jitscope_hotspot_entry *entry) {
    uint8_t bytes[JITSCOPE_HOTSPOT_MAX_WITNESSES * LONGEST_WITNESS];
    struct jitscope_vm_piece pieces[JITSCOPE_HOTSPOT_MAX_WITNESSES] = {0};
    size_t total = 0;
    for (size_t i = 0; i < entry->witness_count; total += pieces[i++].size)
        pieces[i] =
            (struct jitscope_vm_piece){entry->witnesses[i].address, bytes + total, entry->witnesses[i].size};
    size_t size = cache->memory->gather(cache->memory->context, pieces, entry->witness_count);
    if (size < total)
        return size == 0;
    uint64_t hash = 0;
    for (size_t i = 0; i < entry->witness_count; i++)
        hash = hash_on(hash, pieces[i].bytes, pieces[i].size);
    return hash == entry->hash;
}

static void drop(struct jitscope_hotspot_cache *cache, struct jitscope_hotspot_entry *entry) {
    if (!entry)
        return;
    cache->footprint -= entry->footprint;
    entry->footprint = 0;
    JITSCOPE_MUST_APPEND(&cache->dropped, entry);
}

static void destroy_dropped(struct jitscope_hotspot_cache *cache) {
    while (cache->dropped.count > 0) {
        struct jitscope_hotspot_entry *entry = cache->dropped.items[--cache->dropped.count];
        entry->destroy(entry);
    }
}

static uint64_t age_of(const struct jitscope_hotspot_cache *cache,
                       const struct jitscope_hotspot_entry *entry) {
    return cache->time > entry->checked_at ? cache->time - entry->checked_at : 0;
}

static void evict(struct jitscope_hotspot_cache *cache, uint64_t age) {
    struct jitscope_table kept = {0};
    for (size_t i = 0; i < cache->entries.capacity; i++) {
        const struct jitscope_table_entry *slot = &cache->entries.entries[i];
        struct jitscope_hotspot_entry *entry = (void *)(uintptr_t)slot->value;
        if (entry && age_of(cache, entry) < age)
            jitscope_must_succeed(jitscope_table_put(&kept, slot->key, slot->value));
        else
            drop(cache, entry);
    }
    jitscope_table_free(&cache->entries);
    cache->entries = kept;
}

void jitscope_hotspot_cache_free(struct jitscope_hotspot_cache *cache) {
    evict(cache, 0);
    destroy_dropped(cache);
    free(cache->dropped.items);
}

void jitscope_hotspot_cache_advance(struct jitscope_hotspot_cache *cache, uint64_t time) {
    cache->time = time;
    if (cache->footprint > MAX_FOOTPRINT)
        for (uint64_t age = FIRST_AGE_TO_EVICT; cache->footprint > MAX_FOOTPRINT / 4 * 3; age /= 2)
            evict(cache, age);
    destroy_dropped(cache);
}

void *jitscope_hotspot_cache_find(struct jitscope_hotspot_cache *cache, uint64_t address, bool is_doubted) {
    struct jitscope_hotspot_entry *entry = jitscope_table_get_pointer(&cache->entries, address);
    if (!entry || cache->time <= entry->checked_at || (!is_doubted && age_of(cache, entry) < TRUSTED_FOR))
        return entry;
    if (holds(cache, entry)) {
        entry->checked_at = cache->time + cache->delay;
        return entry;
    }
    cache->wary_until = cache->time + WARY_FOR;
    jitscope_table_remove(&cache->entries, address);
    drop(cache, entry);
    return NULL;
}

bool jitscope_hotspot_cache_add(struct jitscope_hotspot_cache *cache, uint64_t address,
                                struct jitscope_hotspot_entry *entry) {
    cache->footprint += entry->footprint;
    if ((cache->delay > SAFE_DELAY && cache->time < cache->wary_until) || !holds(cache, entry)) {
        drop(cache, entry);
        return false;
    }
    entry->checked_at = cache->time + cache->delay;
    drop(cache, jitscope_table_get_pointer(&cache->entries, address));
    jitscope_must_succeed(jitscope_table_put(&cache->entries, address, (uintptr_t)entry));
    return true;
}

void jitscope_hotspot_cache_charge(struct jitscope_hotspot_cache *cache, struct jitscope_hotspot_entry *entry,
                                   size_t size) {
    entry->footprint += size;
    cache->footprint += size;
}
