#include "pgo/profile/sums.h"

#include <errno.h>

void jitscope_sums_init(struct jitscope_sums *store) {
    for (size_t i = 0; i < JITSCOPE_SUMS_SHARDS; i++)
        store->shards[i] = (struct jitscope_sums_shard){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void jitscope_sums_free(struct jitscope_sums *store) {
    for (size_t i = 0; i < JITSCOPE_SUMS_SHARDS; i++) {
        jitscope_table_free(&store->shards[i].names);
        jitscope_table_free(&store->shards[i].others);
        jitscope_arena_free(&store->shards[i].arena);
    }
}

/* An indexed file comes in the order of its hashes' low bits, so those would give each shard a long turn. */
static size_t shard_index(uint64_t name_hash) {
    return name_hash / (UINT64_MAX / JITSCOPE_SUMS_SHARDS + 1);
}

struct jitscope_sums_shard *jitscope_sums_lock(struct jitscope_sums *store, uint64_t name_hash) {
    struct jitscope_sums_shard *shard = &store->shards[shard_index(name_hash)];
    pthread_mutex_lock(&shard->lock);
    return shard;
}

void jitscope_sums_unlock(struct jitscope_sums_shard *shard) {
    pthread_mutex_unlock(&shard->lock);
}

/* Inputs tend to list functions in the same order, which is the order that they lie in within a shard. */
__attribute__((always_inline)) static inline void
prefetch_successor(const struct jitscope_stored_name *name) {
    enum { NEAREST = 384, FARTHEST = 896 };
    for (size_t offset = NEAREST; offset < FARTHEST; offset += JITSCOPE_CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)name + offset));
}

/* In both tables, an entry whose key is taken by another goes under the next free key. */
static struct jitscope_stored_name *probe_name(const struct jitscope_sums_shard *shard,
                                               const struct jitscope_hashed_name *name, uint64_t *key) {
    for (*key = name->hash;; ++*key) {
        struct jitscope_stored_name *stored = jitscope_table_get_pointer(&shard->names, *key);
        if (stored)
            prefetch_successor(stored);
        if (!stored || (stored->size == name->size && memcmp(stored->text, name->text, name->size) == 0))
            return stored;
    }
}

void jitscope_sums_prefetch(const struct jitscope_sums *store, uint64_t name_hash) {
    const struct jitscope_sums_shard *shard = &store->shards[shard_index(name_hash)];
    size_t slot =
        jitscope_hash_u64(name_hash) & atomic_load_explicit(&shard->name_mask, memory_order_relaxed);
    uintptr_t slots = atomic_load_explicit(&shard->name_slots, memory_order_relaxed);
    __builtin_prefetch((const void *)(slots + slot * sizeof(struct jitscope_table_entry)));
}

struct jitscope_stored_name *jitscope_sums_find_name(struct jitscope_sums *store,
                                                     const struct jitscope_hashed_name *name) {
    uint64_t key;
    struct jitscope_sums_shard *shard = jitscope_sums_lock(store, name->hash);
    struct jitscope_stored_name *stored = probe_name(shard, name, &key);
    jitscope_sums_unlock(shard);
    return stored && stored->hash == name->hash ? stored : NULL;
}

struct jitscope_stored_name *jitscope_sums_add_name(struct jitscope_sums_shard *shard,
                                                    const struct jitscope_hashed_name *name) {
    uint64_t key;
    struct jitscope_stored_name *stored = probe_name(shard, name, &key);
    if (stored)
        return stored;
    stored = jitscope_arena_allocate(&shard->arena,
                                     offsetof(struct jitscope_stored_name, text) + name->size + 1, 1);
    if (!stored || jitscope_table_put(&shard->names, key, (uintptr_t)stored) < 0)
        return NULL;
    atomic_store_explicit(&shard->name_slots, (uintptr_t)shard->names.entries, memory_order_relaxed);
    atomic_store_explicit(&shard->name_mask, shard->names.capacity - 1, memory_order_relaxed);
    stored->hash = name->hash;
    stored->size = name->size;
    memcpy(stored->text, name->text, name->size);
    return stored;
}

const char *jitscope_sums_name_of(const struct jitscope_sums *store, uint64_t hash) {
    const struct jitscope_table *names = &store->shards[shard_index(hash)].names;
    for (uint64_t key = hash;; key++) {
        const struct jitscope_stored_name *stored = jitscope_table_get_pointer(names, key);
        if (!stored || stored->hash == hash)
            return stored ? stored->text : NULL;
    }
}

int jitscope_sums_note_name(struct jitscope_sums *store, const struct jitscope_hashed_name *name,
                            bool is_vtable) {
    struct jitscope_sums_shard *shard = jitscope_sums_lock(store, name->hash);
    struct jitscope_stored_name *stored = jitscope_sums_add_name(shard, name);
    if (stored)
        stored->is_vtable |= is_vtable;
    jitscope_sums_unlock(shard);
    return stored ? 0 : -ENOMEM;
}

int jitscope_sums_note_vtables(struct jitscope_sums *store, const struct jitscope_name_list *list) {
    int result = 0;
    for (size_t i = 0; result == 0 && i < list->names.count; i++) {
        struct jitscope_hashed_name name =
            jitscope_name_hashed(list->names.items[i].text, list->names.items[i].size);
        result = jitscope_sums_note_name(store, &name, true);
    }
    return result;
}

bool jitscope_function_sum_has_shape(const struct jitscope_function_sum *function,
                                     const struct jitscope_profile_record *shape, bool pseudo) {
    const struct jitscope_profile_record *own = &function->record;
    bool same = own->hash == shape->hash && own->counter_count == shape->counter_count &&
                own->bitmap_size == shape->bitmap_size && function->pseudo == pseudo;
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        same &= own->kinds[kind].site_count == shape->kinds[kind].site_count;
    return same;
}

uint64_t jitscope_shape_key(uint64_t seed, const struct jitscope_profile_record *shape) {
    const uint64_t parts[] = {seed,
                              shape->hash,
                              shape->counter_count,
                              shape->bitmap_size,
                              shape->kinds[JITSCOPE_PROFILE_CALL_TARGETS].site_count,
                              shape->kinds[JITSCOPE_PROFILE_MEMOP_SIZES].site_count,
                              shape->kinds[JITSCOPE_PROFILE_VTABLES].site_count};
    return jitscope_hash_bytes(parts, sizeof parts);
}

struct jitscope_function_sum *jitscope_function_sum_create(struct jitscope_stored_name *name,
                                                           const struct jitscope_profile_record *shape,
                                                           struct jitscope_arena *arena) {
    struct jitscope_function_sum *function = jitscope_arena_allocate(
        arena, sizeof *function + shape->counter_count * sizeof(uint64_t) + shape->bitmap_size, 1);
    if (!function)
        return NULL;
    function->name = name;
    function->name_hash = name->hash;
    function->record = *shape;
    function->record.struct_size = sizeof function->record;
    function->record.name = name->text;
    function->record.counters = function->counters;
    function->record.bitmap = (const uint8_t *)(function->counters + shape->counter_count);
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        function->record.kinds[kind].sites = NULL;
    return function;
}

/* If there is none, gives the key for a later function of the name. */
static struct jitscope_function_sum *probe_function(const struct jitscope_sums_shard *shard,
                                                    const struct jitscope_stored_name *name,
                                                    const struct jitscope_profile_record *shape, bool pseudo,
                                                    uint64_t *key) {
    if (!name->functions || jitscope_function_sum_has_shape(name->functions, shape, pseudo))
        return name->functions;
    for (*key = jitscope_shape_key(name->hash, shape);; ++*key) {
        struct jitscope_function_sum *function = jitscope_table_get_pointer(&shard->others, *key);
        if (!function || (function->name == name && jitscope_function_sum_has_shape(function, shape, pseudo)))
            return function;
    }
}

struct jitscope_function_sum *jitscope_sums_function(struct jitscope_sums_shard *shard,
                                                     struct jitscope_stored_name *name,
                                                     const struct jitscope_profile_record *shape, bool pseudo,
                                                     struct jitscope_origin origin) {
    uint64_t key = 0;
    struct jitscope_function_sum *first = name->functions,
                                 *function = probe_function(shard, name, shape, pseudo, &key);
    if (function)
        return function;
    function = jitscope_function_sum_create(name, shape, &shard->arena);
    if (!function || (first && jitscope_table_put(&shard->others, key, (uintptr_t)function) < 0))
        return NULL;
    function->pseudo = pseudo;
    function->origin = origin.label;
    function->position = origin.position;
    struct jitscope_function_sum **link = first ? &first->next : &name->functions;
    function->next = *link;
    return *link = function;
}

void jitscope_function_sum_add_counts(struct jitscope_function_sum *function, const uint64_t *counters,
                                      const uint8_t *bitmap, uint64_t weight) {
    size_t count = function->record.counter_count;
    for (size_t i = 0; i < count; i++) {
        uint64_t *sum = &function->counters[i];
        if (!counters[i])
            continue;
        if (function->pseudo) {
            *sum = JITSCOPE_MAX(*sum, counters[i]); /* hot is above warm */
            continue;
        }
        *sum = jitscope_saturating_add(*sum, jitscope_saturating_multiply(counters[i], weight));
        if (*sum > JITSCOPE_PROFILE_MAX_COUNT) {
            *sum = JITSCOPE_PROFILE_MAX_COUNT;
            function->saturated = true;
        }
    }
    uint8_t *own_bitmap = (uint8_t *)(function->counters + count);
    for (size_t i = 0; i < function->record.bitmap_size; i++)
        own_bitmap[i] |= bitmap[i];
}

struct jitscope_site_sum *jitscope_function_sum_sites(struct jitscope_function_sum *function, unsigned kind,
                                                      struct jitscope_arena *arena) {
    size_t before = 0, all = 0;
    for (unsigned other = 0; other < JITSCOPE_PROFILE_VALUE_KINDS; other++) {
        before = other == kind ? all : before;
        all += function->record.kinds[other].site_count;
    }
    if (!function->sites)
        function->sites = jitscope_arena_allocate(arena, all, sizeof *function->sites);
    return function->sites ? function->sites + before : NULL;
}

int jitscope_function_sum_absorb_sites(struct jitscope_function_sum *function, unsigned kind,
                                       const struct jitscope_site_sum *sites, struct jitscope_arena *arena) {
    for (size_t i = 0; i < function->record.kinds[kind].site_count; i++) {
        if (!sites[i].count)
            continue;
        struct jitscope_site_sum *sums = jitscope_function_sum_sites(function, kind, arena);
        if (!sums || jitscope_site_sum_absorb(&sums[i], &sites[i], arena) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int add_values(struct jitscope_function_sum *function, const struct jitscope_profile_record *record,
                      uint64_t weight, struct jitscope_arena *arena) {
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++) {
        for (size_t i = 0; i < record->kinds[kind].site_count; i++) {
            const struct jitscope_profile_site *site = &record->kinds[kind].sites[i];
            if (!site->value_count)
                continue;
            struct jitscope_site_sum *sums = jitscope_function_sum_sites(function, kind, arena);
            if (!sums || jitscope_site_sum_add(&sums[i], kind, site, weight, arena) < 0)
                return -ENOMEM;
        }
    }
    return 0;
}

static int add_contents(struct jitscope_sums_shard *shard, struct jitscope_function_sum *function,
                        const struct jitscope_profile_record *record, uint64_t weight) {
    jitscope_function_sum_add_counts(function, record->counters, record->bitmap, weight);
    return add_values(function, record, weight, &shard->arena);
}

struct jitscope_function_sum *jitscope_sums_claim(struct jitscope_sums *store,
                                                  const struct jitscope_hashed_name *name,
                                                  const struct jitscope_profile_record *shape, bool pseudo) {
    uint64_t key;
    struct jitscope_sums_shard *shard = jitscope_sums_lock(store, name->hash);
    const struct jitscope_stored_name *stored = probe_name(shard, name, &key);
    struct jitscope_function_sum *function =
        stored ? probe_function(shard, stored, shape, pseudo, &key) : NULL;
    if (function)
        function->merges++;
    jitscope_sums_unlock(shard);
    return function;
}

void jitscope_sums_count_merges(struct jitscope_sums *store, struct jitscope_function_sum *function,
                                int64_t change) {
    struct jitscope_sums_shard *shard = jitscope_sums_lock(store, function->name_hash);
    function->merges += change;
    jitscope_sums_unlock(shard);
}

int jitscope_sums_add_claimed(struct jitscope_sums *store, struct jitscope_function_sum *function,
                              const struct jitscope_profile_record *record, uint64_t weight) {
    struct jitscope_sums_shard *shard = jitscope_sums_lock(store, function->name_hash);
    int result = add_contents(shard, function, record, weight);
    jitscope_sums_unlock(shard);
    return result;
}

int jitscope_sums_add_record(struct jitscope_sums *store, struct jitscope_hashed_name name,
                             const struct jitscope_profile_record *record, uint64_t weight,
                             struct jitscope_origin origin) {
    uint64_t key;
    struct jitscope_sums_shard *shard = jitscope_sums_lock(store, name.hash);
    struct jitscope_stored_name *stored = probe_name(shard, &name, &key);
    if (!stored) {
        jitscope_sums_unlock(shard);
        name = jitscope_name_hashed(name.text, name.size);
        shard = jitscope_sums_lock(store, name.hash);
        stored = jitscope_sums_add_name(shard, &name);
    }
    struct jitscope_function_sum *function =
        stored ? jitscope_sums_function(shard, stored, record, jitscope_profrecord_is_pseudo(record), origin)
               : NULL;
    int result = -ENOMEM;
    if (function) {
        function->merges++;
        result = add_contents(shard, function, record, weight);
    }
    jitscope_sums_unlock(shard);
    return result;
}
