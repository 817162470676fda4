#include "pgo/profile/layout_cache.h"

#include <errno.h>

/* Sizes are those of the modules in their files, which is roughly what a layout takes. Every layout is
 * charged a minimum, which also keeps the list short enough to search. */
enum { BASE_SIZE = 4 << 20, INPUTS_KEPT = 4, LEAST_CHARGE = 16 << 10, SAMPLED_BYTES = 1024 };

struct jitscope_cached_layout {
    uint64_t fingerprint;
    uint64_t born, last_used; /* by the cache's clock */
    size_t users, size;
    struct jitscope_module_layout *layout;
};

void jitscope_layout_cache_free(struct jitscope_layout_cache *cache) {
    for (size_t i = 0; i < cache->entries.count; i++)
        jitscope_module_layout_destroy(cache->entries.items[i].layout);
    free(cache->entries.items);
}

static uint64_t hash_start(const struct jitscope_reader *section) {
    return jitscope_hash_bytes(section->data, JITSCOPE_MIN(section->size, SAMPLED_BYTES));
}

/* It only picks the layouts that are worth comparing in full. */
static uint64_t fingerprint_of(const struct jitscope_profraw_module *module) {
    const uint64_t parts[] = {module->version,
                              module->flags,
                              module->records.count,
                              module->counters.size,
                              module->names.size,
                              hash_start(&module->names),
                              hash_start(&module->binary_ids)};
    return jitscope_hash_bytes(parts, sizeof parts);
}

/* The new layout is locked, so that a thread with the same binary waits for it instead of decoding its own.
 */
static struct jitscope_cached_layout *add_entry(struct jitscope_layout_cache *cache, uint64_t fingerprint,
                                                const struct jitscope_profraw_module *module) {
    struct jitscope_module_layout *layout = jitscope_module_layout_create();
    struct jitscope_cached_layout *entry = layout ? JITSCOPE_ARRAY_PUSH(&cache->entries) : NULL;
    if (!entry) {
        jitscope_module_layout_destroy(layout);
        return NULL;
    }
    size_t size =
        module->records.count * module->records.layout.size + module->counters.size + module->names.size;
    *entry = (struct jitscope_cached_layout){.fingerprint = fingerprint,
                                             .born = ++cache->clock,
                                             .size = JITSCOPE_MAX(size, LEAST_CHARGE),
                                             .layout = layout};
    cache->size += entry->size;
    pthread_mutex_lock(&layout->lock);
    return entry;
}

/* Borrows the next layout born after `*tried` that might match, or else a new one. */
static struct jitscope_module_layout *borrow(struct jitscope_layout_cache *cache,
                                             const struct jitscope_profraw_module *module, uint64_t *tried,
                                             bool *is_new) {
    uint64_t fingerprint = fingerprint_of(module);
    struct jitscope_cached_layout *entry = NULL;
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; !entry && i < cache->entries.count; i++)
        if (cache->entries.items[i].fingerprint == fingerprint && cache->entries.items[i].born > *tried)
            entry = &cache->entries.items[i];
    *is_new = !entry;
    if (!entry)
        entry = add_entry(cache, fingerprint, module);
    struct jitscope_module_layout *layout = NULL;
    if (entry) {
        entry->users++;
        entry->last_used = ++cache->clock;
        *tried = entry->born;
        layout = entry->layout;
    }
    pthread_mutex_unlock(&cache->lock);
    return layout;
}

int jitscope_layout_cache_acquire(struct jitscope_layout_cache *cache,
                                  const struct jitscope_profraw_module *module, struct jitscope_error *error,
                                  struct jitscope_slide *slide_out,
                                  struct jitscope_module_layout **layout_out) {
    int result = 0;
    for (uint64_t tried = 0; result == 0;) {
        bool is_new;
        struct jitscope_module_layout *layout = borrow(cache, module, &tried, &is_new);
        if (!layout)
            return -ENOMEM;
        if (is_new)
            result = jitscope_module_layout_decode(layout, module, cache->store, error);
        else
            pthread_mutex_lock(&layout->lock);
        bool decoded = layout->decoded;
        pthread_mutex_unlock(&layout->lock);
        *slide_out = (struct jitscope_slide){.uniform = true};
        if (decoded && (is_new || jitscope_module_layout_matches(layout, module, slide_out))) {
            *layout_out = layout;
            return 0;
        }
        jitscope_layout_cache_release(cache, layout);
    }
    return result;
}

void jitscope_layout_cache_release(struct jitscope_layout_cache *cache,
                                   const struct jitscope_module_layout *layout) {
    pthread_mutex_lock(&cache->lock);
    struct jitscope_cached_layout *entry = cache->entries.items;
    while (entry->layout != layout)
        entry++;
    entry->users--;
    pthread_mutex_unlock(&cache->lock);
}

static struct jitscope_module_layout *take_stalest(struct jitscope_layout_cache *cache) {
    if (cache->size <= BASE_SIZE + INPUTS_KEPT * cache->largest_input)
        return NULL;
    struct jitscope_cached_layout *stalest = NULL, *end = cache->entries.items + cache->entries.count;
    for (struct jitscope_cached_layout *entry = cache->entries.items; entry < end; entry++)
        if (!entry->users && (!stalest || entry->last_used < stalest->last_used))
            stalest = entry;
    if (!stalest)
        return NULL;
    struct jitscope_module_layout *layout = stalest->layout;
    cache->size -= stalest->size;
    cache->entries.count--;
    memmove(stalest, stalest + 1, (end - stalest - 1) * sizeof *stalest);
    return layout;
}

int jitscope_layout_cache_trim(struct jitscope_layout_cache *cache, size_t input_size) {
    int result = 0;
    while (result == 0) {
        pthread_mutex_lock(&cache->lock);
        cache->largest_input = JITSCOPE_MAX(cache->largest_input, input_size);
        struct jitscope_module_layout *layout = take_stalest(cache);
        pthread_mutex_unlock(&cache->lock);
        if (!layout)
            break;
        result = jitscope_module_layout_flush(layout, cache->store);
        jitscope_module_layout_destroy(layout);
    }
    return result;
}

int jitscope_layout_cache_flush(struct jitscope_layout_cache *cache) {
    int result = 0;
    for (size_t i = 0; i < cache->entries.count; i++) {
        if (result == 0)
            result = jitscope_module_layout_flush(cache->entries.items[i].layout, cache->store);
        jitscope_module_layout_destroy(cache->entries.items[i].layout);
    }
    cache->entries.count = cache->size = 0;
    return result;
}
