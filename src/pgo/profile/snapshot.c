#include "pgo/profile/snapshot.h"

#include <errno.h>

#include "pgo/profile/log.h"
#include "pgo/profile/mismatch.h"
#include "pgo/profile/name_order.h"

struct builder {
    struct jitscope_profile *profile;
    JITSCOPE_ARRAY(struct jitscope_function_sum *) functions; /* of one name */
    size_t saturated;
};

void jitscope_snapshot_free(struct jitscope_snapshot *snapshot) {
    free(snapshot->records.items);
    free(snapshot->names.items);
    free(snapshot->vtable_names.items);
    jitscope_arena_free(&snapshot->arena);
    *snapshot = (struct jitscope_snapshot){0};
}

static int read_sites(struct jitscope_function_sum *function, unsigned kind, struct jitscope_arena *arena) {
    size_t count = function->record.kinds[kind].site_count;
    struct jitscope_profile_site *sites = jitscope_arena_allocate(arena, count, sizeof *sites);
    if (!sites)
        return -ENOMEM;
    function->record.kinds[kind].sites = sites;
    for (size_t i = 0; function->sites && i < count; i++) {
        struct jitscope_site_sum *sum = jitscope_function_sum_sites(function, kind, arena) + i;
        if (jitscope_site_sum_read(sum, kind, function->merges == 1, arena, &sites[i]) < 0)
            return -ENOMEM;
        function->saturated |= sites[i].value_count && sites[i].values[0].count == UINT64_MAX;
    }
    return 0;
}

static int add_function(struct builder *builder, struct jitscope_function_sum **variants, size_t count) {
    struct jitscope_snapshot *snapshot = &builder->profile->snapshot;
    struct jitscope_function_sum *function =
        count == 1 ? variants[0] : jitscope_mismatch_resolve(builder->profile, variants, count);
    const struct jitscope_profile_record **slot = function ? JITSCOPE_ARRAY_PUSH(&snapshot->records) : NULL;
    if (!slot)
        return -ENOMEM;
    *slot = &function->record;
    jitscope_evidence_add(&snapshot->evidence, function->name->text, function->name->size,
                          function->record.hash, function->record.bitmap_size);
    snapshot->has_vtable_sites |= function->record.kinds[JITSCOPE_PROFILE_VTABLES].site_count > 0;
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        if (function->record.kinds[kind].site_count && read_sites(function, kind, &snapshot->arena) < 0)
            return -ENOMEM;
    if (function->saturated && !function->reported) {
        function->reported = true;
        builder->saturated++;
        jitscope_profile_warn(builder->profile, "%s: counter overflow", function->name->text);
    }
    return 0;
}

static int by_hash(const void *left, const void *right) {
    const struct jitscope_function_sum *const *a = left, *const *b = right;
    return JITSCOPE_COMPARE((*a)->record.hash, (*b)->record.hash);
}

static int add_name(struct builder *builder, const struct jitscope_stored_name *name) {
    struct jitscope_snapshot *snapshot = &builder->profile->snapshot;
    if (name->is_vtable) {
        const struct jitscope_stored_name **slot = JITSCOPE_ARRAY_PUSH(&snapshot->vtable_names);
        if (!slot)
            return -ENOMEM;
        *slot = name;
    }
    builder->functions.count = 0;
    for (struct jitscope_function_sum *function = name->functions; function; function = function->next) {
        struct jitscope_function_sum **slot = JITSCOPE_ARRAY_PUSH(&builder->functions);
        if (!slot)
            return -ENOMEM;
        *slot = function;
    }
    struct jitscope_function_sum **functions = builder->functions.items;
    size_t count = builder->functions.count;
    if (count > 1)
        qsort(functions, count, sizeof *functions, by_hash);
    size_t records_before = snapshot->records.count;
    int result = 0;
    for (size_t start = 0, end = 0; result == 0 && start < count; start = end) {
        while (end < count && functions[end]->record.hash == functions[start]->record.hash)
            end++;
        result = add_function(builder, functions + start, end - start);
    }
    if (count)
        snapshot->names.items[snapshot->names.count++] = (struct jitscope_profdata_entry){
            name->hash, name->text, name->size, .record_count = snapshot->records.count - records_before};
    return result;
}

static struct jitscope_keyed_name *sorted_names(const struct jitscope_sums *store, size_t *count_out) {
    size_t count = 0;
    for (size_t i = 0; i < JITSCOPE_SUMS_SHARDS; i++)
        count += store->shards[i].names.count;
    struct jitscope_keyed_name *names = calloc(2 * count + 1, sizeof *names);
    if (!names)
        return NULL;
    for (size_t i = 0, filled = 0; i < JITSCOPE_SUMS_SHARDS; i++) {
        const struct jitscope_table *table = &store->shards[i].names;
        for (size_t slot = 0; slot < table->capacity; slot++)
            if (table->entries[slot].value)
                names[filled++].name = (struct jitscope_stored_name *)(uintptr_t)table->entries[slot].value;
    }
    jitscope_names_sort(names, count);
    *count_out = count;
    return names;
}

/* Only now has the array of records stopped moving. */
static void link_names_to_records(struct jitscope_snapshot *snapshot) {
    for (size_t i = 0, first = 0; i < snapshot->names.count; first += snapshot->names.items[i++].record_count)
        snapshot->names.items[i].records = snapshot->records.items + first;
}

int jitscope_snapshot_take(struct jitscope_profile *profile) {
    if (profile->snapshot.current)
        return 0;
    jitscope_snapshot_free(&profile->snapshot);
    if (jitscope_layout_cache_flush(&profile->layouts) < 0)
        return -ENOMEM;
    for (struct jitscope_order_cache *cache = profile->idle_order_caches; cache; cache = cache->next)
        jitscope_order_cache_flush(cache, &profile->store);
    size_t count = 0;
    struct jitscope_keyed_name *names = sorted_names(&profile->store, &count);
    struct builder builder = {.profile = profile};
    int result = names ? JITSCOPE_ARRAY_RESERVE(&profile->snapshot.names, count) : -ENOMEM;
    for (size_t i = 0; result == 0 && i < count; i++) {
        if (i + 2 * JITSCOPE_PREFETCH_DISTANCE < count) {
            __builtin_prefetch(names[i + 2 * JITSCOPE_PREFETCH_DISTANCE].name);
            jitscope_function_sum_prefetch(names[i + JITSCOPE_PREFETCH_DISTANCE].name->functions);
        }
        result = add_name(&builder, names[i].name);
    }
    if (result == 0)
        link_names_to_records(&profile->snapshot);
    /* Scripts search for these words, with the capital that LLVM once gave them. */
    if (builder.saturated)
        jitscope_profile_warn(profile, "Counter overflow in %zu functions: those counts stay at their limit",
                              builder.saturated);
    free(builder.functions.items);
    free(names);
    profile->snapshot.current = result == 0;
    return result;
}

int jitscope_profile_list(struct jitscope_profile *profile,
                          const struct jitscope_profile_record *const **records_out, size_t *count_out) {
    int result = jitscope_snapshot_take(profile);
    if (result < 0)
        return result;
    *records_out = profile->snapshot.records.items;
    *count_out = profile->snapshot.records.count;
    return 0;
}

static int with_name(const void *key, const void *item) {
    const struct jitscope_profile_record *wanted = key, *const *record = item;
    return strcmp(wanted->name, (*record)->name);
}

static int with_name_and_hash(const void *key, const void *item) {
    const struct jitscope_profile_record *wanted = key, *const *record = item;
    int order = with_name(key, item);
    return order ? order : JITSCOPE_COMPARE(wanted->hash, (*record)->hash);
}

int jitscope_profile_find(struct jitscope_profile *profile, const char *name, uint64_t hash,
                          const struct jitscope_profile_record **record_out) {
    const struct jitscope_profile_record wanted = {.name = name, .hash = hash}, *const * records;
    size_t count;
    int result = jitscope_profile_list(profile, &records, &count);
    if (result < 0 || count == 0)
        return result < 0 ? result : -ENOENT;
    const struct jitscope_profile_record *const *found =
        bsearch(&wanted, records, count, sizeof *records, with_name_and_hash);
    if (!found)
        return bsearch(&wanted, records, count, sizeof *records, with_name) ? -ESTALE : -ENOENT;
    *record_out = *found;
    return 0;
}

int jitscope_profile_find_name(struct jitscope_profile *profile, uint64_t name_hash, const char **name_out) {
    const char *name = jitscope_sums_name_of(&profile->store, name_hash);
    if (!name)
        return -ENOENT;
    *name_out = name;
    return 0;
}
