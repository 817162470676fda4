#include "pgo/profile/snapshot.h"

#include <errno.h>

#include "base/sort_few.h"
#include "format/pgo/name_order.h"
#include "pgo/profile/log.h"
#include "pgo/profile/mismatch.h"

struct builder {
    struct jitscope_profile *profile;
    JITSCOPE_ARRAY(struct jitscope_function_sum *) functions; /* of one name */
    jitscope_stored_names troubled; /* those that may draw a warning, and so wait to be added in order */
    size_t saturated;
};

void jitscope_snapshot_free(struct jitscope_snapshot *snapshot) {
    free(snapshot->records.items);
    free(snapshot->valued.items);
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
    struct jitscope_site_sum *sums =
        function->sites ? jitscope_function_sum_sites(function, kind, arena) : NULL;
    for (size_t i = 0; sums && i < count; i++) {
        if (jitscope_site_sum_read(&sums[i], kind, function->merges == 1, arena, &sites[i]) < 0)
            return -ENOMEM;
        function->saturated |= sites[i].value_count && sites[i].values[0].count == UINT64_MAX;
    }
    return 0;
}

static int read_values(struct jitscope_function_sum *function, struct jitscope_arena *arena) {
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        if (function->record.kinds[kind].site_count && read_sites(function, kind, arena) < 0)
            return -ENOMEM;
    return 0;
}

/* Its values have been read. */
static int add_function(struct builder *builder, struct jitscope_function_sum *function) {
    struct jitscope_snapshot *snapshot = &builder->profile->snapshot;
    const struct jitscope_profile_record **slot = JITSCOPE_ARRAY_PUSH(&snapshot->records);
    if (!slot || JITSCOPE_ARRAY_RESERVE(&snapshot->valued, snapshot->valued.count + 1) < 0)
        return -ENOMEM;
    *slot = &function->record;
    if (function->sites)
        snapshot->valued.items[snapshot->valued.count++] = &function->record;
    jitscope_evidence_add(&snapshot->evidence, function->name->text, function->name->size,
                          function->record.hash, function->record.bitmap_size);
    snapshot->has_vtable_sites |= function->record.kinds[JITSCOPE_PROFILE_VTABLES].site_count > 0;
    if (function->saturated && !function->reported) {
        function->reported = true;
        builder->saturated++;
        jitscope_profile_warn(builder->profile, "%s: %s: counter overflow", function->origin,
                              function->name->text);
    }
    return 0;
}

static int by_hash(const void *left, const void *right) {
    const struct jitscope_function_sum *const *a = left, *const *b = right;
    return JITSCOPE_COMPARE((*a)->record.hash, (*b)->record.hash);
}

static int list_functions(struct builder *builder, const struct jitscope_stored_name *name) {
    builder->functions.count = 0;
    for (struct jitscope_function_sum *function = name->functions; function; function = function->next) {
        struct jitscope_function_sum **slot = JITSCOPE_ARRAY_PUSH(&builder->functions);
        if (!slot)
            return -ENOMEM;
        *slot = function;
    }
    jitscope_sort_few(builder->functions.items, builder->functions.count, sizeof *builder->functions.items,
                      by_hash);
    return 0;
}

static void add_entry(struct jitscope_snapshot *snapshot, const struct jitscope_stored_name *name,
                      size_t record_count) {
    snapshot->names.items[snapshot->names.count++] =
        (struct jitscope_profdata_entry){name->hash, name->text, name->size, .record_count = record_count};
}

static int add_troubled_name(struct builder *builder, const struct jitscope_stored_name *name) {
    struct jitscope_snapshot *snapshot = &builder->profile->snapshot;
    int result = list_functions(builder, name);
    struct jitscope_function_sum **functions = builder->functions.items;
    size_t count = builder->functions.count, records_before = snapshot->records.count;
    for (size_t start = 0, end = 0; result == 0 && start < count; start = end) {
        while (end < count && functions[end]->record.hash == functions[start]->record.hash)
            end++;
        struct jitscope_function_sum *function =
            end - start == 1 ? functions[start]
                             : jitscope_mismatch_resolve(builder->profile, functions + start, end - start);
        result = function ? read_values(function, &snapshot->arena) : -ENOMEM;
        if (result == 0)
            result = add_function(builder, function);
    }
    add_entry(snapshot, name, snapshot->records.count - records_before);
    return result;
}

static int push_name(jitscope_stored_names *names, const struct jitscope_stored_name *name) {
    const struct jitscope_stored_name **slot = JITSCOPE_ARRAY_PUSH(names);
    if (!slot)
        return -ENOMEM;
    *slot = name;
    return 0;
}

static int add_name(struct builder *builder, const struct jitscope_stored_name *name) {
    struct jitscope_snapshot *snapshot = &builder->profile->snapshot;
    if ((name->is_vtable && push_name(&snapshot->vtable_names, name) < 0) ||
        list_functions(builder, name) < 0)
        return -ENOMEM;
    struct jitscope_function_sum **functions = builder->functions.items;
    size_t count = builder->functions.count;
    for (size_t i = 0; i < count; i++) {
        if (read_values(functions[i], &snapshot->arena) < 0)
            return -ENOMEM;
        if (functions[i]->saturated || (i && functions[i]->record.hash == functions[i - 1]->record.hash))
            return push_name(&builder->troubled, name);
    }
    for (size_t i = 0; i < count; i++)
        if (add_function(builder, functions[i]) < 0)
            return -ENOMEM;
    if (count)
        add_entry(snapshot, name, count);
    return 0;
}

static int by_text(const void *left, const void *right) {
    const struct jitscope_stored_name *const *a = left, *const *b = right;
    return jitscope_names_compare((*a)->text, (*a)->size, (*b)->text, (*b)->size);
}

static int add_names(struct builder *builder) {
    struct jitscope_snapshot *snapshot = &builder->profile->snapshot;
    struct jitscope_stored_name *const *names = builder->profile->store.names.all.items;
    size_t count = builder->profile->store.names.all.count;
    if (JITSCOPE_ARRAY_RESERVE(&snapshot->names, count) < 0 ||
        JITSCOPE_ARRAY_RESERVE(&snapshot->records, count) < 0)
        return -ENOMEM;
    int result = 0;
    for (size_t i = 0; result == 0 && i < count; i++) {
        if (i + 2 * JITSCOPE_PREFETCH_DISTANCE < count)
            jitscope_sums_prefetch(names[i + JITSCOPE_PREFETCH_DISTANCE],
                                   names[i + 2 * JITSCOPE_PREFETCH_DISTANCE]);
        result = add_name(builder, names[i]);
    }
    JITSCOPE_ARRAY_SORT(&snapshot->vtable_names, by_text);
    JITSCOPE_ARRAY_SORT(&builder->troubled, by_text);
    for (size_t i = 0; result == 0 && i < builder->troubled.count; i++)
        result = add_troubled_name(builder, builder->troubled.items[i]);
    return result;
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
    jitscope_indexed_layouts_share(&profile->indexed_layouts, NULL);
    if (jitscope_layout_cache_flush(&profile->layouts) < 0)
        return -ENOMEM;
    struct builder builder = {.profile = profile};
    int result = add_names(&builder);
    if (result == 0)
        link_names_to_records(&profile->snapshot);
    /* Scripts search for these words, with the capital that LLVM once gave them. */
    if (builder.saturated)
        jitscope_profile_warn(profile, "Counter overflow in %zu functions: those counts stay at their limit",
                              builder.saturated);
    free(builder.functions.items);
    free(builder.troubled.items);
    profile->snapshot.current = result == 0;
    return result;
}

static int sort(struct jitscope_snapshot *snapshot) {
    struct jitscope_snapshot sorted = {0};
    struct jitscope_ranked_name *order = jitscope_names_sort(snapshot->names.items, snapshot->names.count);
    bool has_room = order && JITSCOPE_ARRAY_RESERVE(&sorted.names, snapshot->names.count) == 0 &&
                    JITSCOPE_ARRAY_RESERVE(&sorted.records, snapshot->records.count) == 0;
    for (size_t i = 0; has_room && i < snapshot->names.count; i++) {
        const struct jitscope_profdata_entry *entry = order[i].entry;
        sorted.names.items[sorted.names.count++] = *entry;
        for (size_t j = 0; j < entry->record_count; j++)
            sorted.records.items[sorted.records.count++] = entry->records[j];
    }
    if (has_room && snapshot->names.count) {
        memcpy(snapshot->names.items, sorted.names.items, sorted.names.count * sizeof *sorted.names.items);
        memcpy(snapshot->records.items, sorted.records.items,
               sorted.records.count * sizeof *sorted.records.items);
        link_names_to_records(snapshot);
    }
    snapshot->sorted = has_room;
    jitscope_snapshot_free(&sorted);
    free(order);
    return has_room ? 0 : -ENOMEM;
}

int jitscope_snapshot_take_sorted(struct jitscope_profile *profile) {
    int result = jitscope_snapshot_take(profile);
    return result < 0 || profile->snapshot.sorted ? result : sort(&profile->snapshot);
}

int jitscope_profile_list(struct jitscope_profile *profile,
                          const struct jitscope_profile_record *const **records_out, size_t *count_out) {
    int result = jitscope_snapshot_take_sorted(profile);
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
