#include "pgo/profile/sums.h"

#include <errno.h>

void jitscope_sums_init(struct jitscope_sums *store) {
    *store = (struct jitscope_sums){.names = {.lock = PTHREAD_MUTEX_INITIALIZER},
                                    .blobs = {.lock = PTHREAD_MUTEX_INITIALIZER, .names = &store->names},
                                    .lock = PTHREAD_MUTEX_INITIALIZER};
}

void jitscope_sums_free(struct jitscope_sums *store) {
    jitscope_table_free(&store->others);
    jitscope_arena_free(&store->arena);
    jitscope_name_blobs_free(&store->blobs);
    jitscope_name_store_free(&store->names);
}

const char *jitscope_sums_name_of(const struct jitscope_sums *store, uint64_t hash) {
    return jitscope_name_store_text_of(&store->names, hash);
}

int jitscope_sums_note_name(struct jitscope_sums *store, const struct jitscope_hashed_name *name,
                            bool is_vtable) {
    struct jitscope_stored_name *stored;
    if (jitscope_name_store_add_hinted(&store->names, name, 1, &stored) < 0)
        return -ENOMEM;
    pthread_mutex_lock(&store->lock);
    stored->is_target = true;
    stored->is_vtable |= is_vtable;
    pthread_mutex_unlock(&store->lock);
    return 0;
}

void jitscope_sums_note_vtables(struct jitscope_sums *store, const jitscope_name_list *list) {
    pthread_mutex_lock(&store->lock);
    for (size_t i = 0; i < list->count; i++)
        list->items[i].stored->is_target = list->items[i].stored->is_vtable = true;
    pthread_mutex_unlock(&store->lock);
}

static uint64_t shape_key(uint64_t name_hash, const struct jitscope_profile_record *shape) {
    const uint64_t parts[] = {name_hash,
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
    function->record.struct_size = sizeof function->record;
    function->record.name = name->text;
    function->record.hash = shape->hash;
    function->record.counters = function->counters;
    function->record.counter_count = shape->counter_count;
    function->record.bitmap = (const uint8_t *)(function->counters + shape->counter_count);
    function->record.bitmap_size = shape->bitmap_size;
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        function->record.kinds[kind].site_count = shape->kinds[kind].site_count;
    return function;
}

/* If there is none, gives the key for a later function of the name: the first that is not taken. */
static struct jitscope_function_sum *probe_function(const struct jitscope_sums *store,
                                                    const struct jitscope_stored_name *name,
                                                    const struct jitscope_profile_record *shape, bool pseudo,
                                                    uint64_t *key) {
    if (!name->functions || jitscope_function_sum_has_shape(name->functions, shape, pseudo))
        return name->functions;
    for (*key = shape_key(name->hash, shape);; ++*key) {
        struct jitscope_function_sum *function = jitscope_table_get_pointer(&store->others, *key);
        if (!function || (function->name == name && jitscope_function_sum_has_shape(function, shape, pseudo)))
            return function;
    }
}

struct jitscope_function_sum *jitscope_sums_function(struct jitscope_sums *store,
                                                     struct jitscope_stored_name *name,
                                                     const struct jitscope_profile_record *shape, bool pseudo,
                                                     struct jitscope_origin origin) {
    uint64_t key = 0;
    struct jitscope_function_sum *first = name->functions,
                                 *function = probe_function(store, name, shape, pseudo, &key);
    if (function)
        return function;
    function = jitscope_function_sum_create(name, shape, &store->arena);
    if (!function || (first && jitscope_table_put(&store->others, key, (uintptr_t)function) < 0))
        return NULL;
    function->pseudo = pseudo;
    function->origin = origin.label;
    function->position = origin.position;
    struct jitscope_function_sum **link = first ? &first->next : &name->functions;
    function->next = *link;
    return *link = function;
}

static void add_up(struct jitscope_function_sum *function, const uint8_t *counters, uint64_t weight) {
    bool saturated = false;
    for (size_t i = 0, count = function->record.counter_count; i < count; i++) {
        uint64_t added;
        memcpy(&added, counters + i * sizeof added, sizeof added);
        uint64_t sum =
            jitscope_saturating_add(function->counters[i], jitscope_saturating_multiply(added, weight));
        saturated |= sum > JITSCOPE_PROFILE_MAX_COUNT;
        function->counters[i] = JITSCOPE_MIN(sum, JITSCOPE_PROFILE_MAX_COUNT);
    }
    function->saturated |= saturated;
}

/* Hot is above warm. */
static void keep_hotter(struct jitscope_function_sum *function, const uint8_t *counters) {
    for (size_t i = 0; i < function->record.counter_count; i++) {
        uint64_t mark;
        memcpy(&mark, counters + i * sizeof mark, sizeof mark);
        function->counters[i] = JITSCOPE_MAX(function->counters[i], mark);
    }
}

void jitscope_function_sum_add_counters(struct jitscope_function_sum *function, const void *counters,
                                        uint64_t weight) {
    if (function->pseudo)
        keep_hotter(function, counters);
    else
        add_up(function, counters, weight);
}

void jitscope_function_sum_add_counts(struct jitscope_function_sum *function, const uint64_t *counters,
                                      const uint8_t *bitmap, uint64_t weight) {
    jitscope_function_sum_add_counters(function, counters, weight);
    for (size_t i = 0; i < function->record.bitmap_size; i++)
        jitscope_function_sum_bitmap(function)[i] |= bitmap[i];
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

static int add_contents(struct jitscope_function_sum *function, const struct jitscope_profile_record *record,
                        uint64_t weight, struct jitscope_arena *arena) {
    jitscope_function_sum_add_counts(function, record->counters, record->bitmap, weight);
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++) {
        for (size_t i = 0; i < record->kinds[kind].site_count; i++) {
            const struct jitscope_profile_site *site = &record->kinds[kind].sites[i];
            if (!site->value_count)
                continue;
            struct jitscope_site_sum *sums = jitscope_function_sum_sites(function, kind, arena);
            if (!sums ||
                jitscope_site_sum_add(&sums[i], kind, site->values, site->value_count, weight, arena) < 0)
                return -ENOMEM;
        }
    }
    return 0;
}

int jitscope_sums_add_record(struct jitscope_sums *store, struct jitscope_hashed_name name,
                             const struct jitscope_profile_record *record, uint64_t weight,
                             struct jitscope_origin origin) {
    struct jitscope_stored_name *stored;
    if (jitscope_name_store_add_hinted(&store->names, &name, 1, &stored) < 0)
        return -ENOMEM;
    pthread_mutex_lock(&store->lock);
    struct jitscope_function_sum *function =
        jitscope_sums_function(store, stored, record, jitscope_profrecord_is_pseudo(record), origin);
    int result = -ENOMEM;
    if (function) {
        function->merges++;
        result = add_contents(function, record, weight, &store->arena);
    }
    pthread_mutex_unlock(&store->lock);
    return result;
}
