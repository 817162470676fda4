/* A layout's lifetime, and the way of its totals into the store. */
#include "pgo/profile/layout.h"

#include <errno.h>

struct jitscope_module_layout *jitscope_module_layout_create(void) {
    struct jitscope_module_layout *layout = malloc(sizeof *layout);
    if (layout)
        *layout = (struct jitscope_module_layout){.lock = PTHREAD_MUTEX_INITIALIZER,
                                                  .names_lock = PTHREAD_MUTEX_INITIALIZER};
    return layout;
}

static void free_names(struct jitscope_module_layout *layout) {
    jitscope_name_list_free(&layout->names);
    jitscope_name_list_free(&layout->vtable_names);
    free(layout->record_names);
    layout->record_names = NULL;
}

static void free_totals(struct jitscope_module_layout *layout) {
    for (struct jitscope_totals *totals = layout->idle_totals, *next; totals; totals = next) {
        next = totals->next;
        jitscope_totals_destroy(totals);
    }
    layout->idle_totals = NULL;
}

void jitscope_module_layout_destroy(struct jitscope_module_layout *layout) {
    if (!layout)
        return;
    free_totals(layout);
    free_names(layout);
    jitscope_table_free(&layout->repeats);
    jitscope_table_free(&layout->functions.names);
    jitscope_buffer_free(&layout->packed_names);
    jitscope_buffer_free(&layout->packed_vtable_names);
    free(layout->with_sites.items);
    free(layout->records);
    free(layout->sums);
    free(layout);
}

static struct jitscope_function_sum *bind_record(const struct jitscope_module_layout *layout, size_t index,
                                                 struct jitscope_sums *store, struct jitscope_origin origin) {
    const struct jitscope_profraw_record *record = &layout->records[index];
    struct jitscope_profile_record shape = {.hash = record->hash,
                                            .counter_count =
                                                record->counter_count - layout->timestamp_counters,
                                            .bitmap_size = record->bitmap_size};
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        shape.kinds[kind].site_count = record->site_counts[kind];
    struct jitscope_sums_shard *shard = jitscope_sums_lock(store, record->name_hash);
    struct jitscope_stored_name *name = layout->record_names[index].stored;
    if (!name)
        name = jitscope_sums_add_name(shard, layout->record_names[index].listed);
    struct jitscope_function_sum *sum =
        name ? jitscope_sums_function(shard, name, &shape, false, origin) : NULL;
    jitscope_sums_unlock(shard);
    return sum;
}

static int bind_records(struct jitscope_module_layout *layout, struct jitscope_sums *store,
                        struct jitscope_origin origin) {
    struct jitscope_function_sum **sums = calloc(layout->record_count + 1, sizeof *sums);
    int result = sums ? jitscope_sums_note_vtables(store, &layout->vtable_names) : -ENOMEM;
    for (size_t i = 0; result == 0 && i < layout->record_count; i++, origin.position++) {
        if (i + JITSCOPE_PREFETCH_DISTANCE < layout->record_count)
            jitscope_sums_prefetch(store, layout->records[i + JITSCOPE_PREFETCH_DISTANCE].name_hash);
        sums[i] = bind_record(layout, i, store, origin);
        result = sums[i] ? 0 : -ENOMEM;
    }
    if (result < 0) {
        free(sums);
        return result;
    }
    layout->sums = sums;
    free_names(layout);
    return 0;
}

int jitscope_module_layout_bind(struct jitscope_module_layout *layout, struct jitscope_sums *store,
                                struct jitscope_origin origin) {
    pthread_mutex_lock(&layout->lock);
    int result = layout->sums ? 0 : bind_records(layout, store, origin);
    pthread_mutex_unlock(&layout->lock);
    return result;
}

struct jitscope_totals *jitscope_module_layout_take_totals(struct jitscope_module_layout *layout) {
    pthread_mutex_lock(&layout->lock);
    struct jitscope_totals *totals = layout->idle_totals;
    layout->idle_totals = totals ? totals->next : NULL;
    pthread_mutex_unlock(&layout->lock);
    return totals ? totals
                  : jitscope_totals_create(layout->counters_size / layout->counter_size, layout->bitmap_size,
                                           layout->site_count);
}

void jitscope_module_layout_return_totals(struct jitscope_module_layout *layout,
                                          struct jitscope_totals *totals) {
    pthread_mutex_lock(&layout->lock);
    totals->next = layout->idle_totals;
    layout->idle_totals = totals;
    pthread_mutex_unlock(&layout->lock);
}

static int flush_sites(const struct jitscope_totals *totals, size_t first_site,
                       struct jitscope_function_sum *sum, struct jitscope_arena *arena) {
    int result = 0;
    for (; totals; totals = totals->next) {
        const struct jitscope_site_sum *sites = totals->sites + first_site;
        for (unsigned kind = 0; result == 0 && kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++) {
            result = jitscope_function_sum_absorb_sites(sum, kind, sites, arena);
            sites += sum->record.kinds[kind].site_count;
        }
    }
    return result;
}

int jitscope_module_layout_flush(struct jitscope_module_layout *layout, struct jitscope_sums *store) {
    struct jitscope_totals *totals = layout->idle_totals;
    if (!totals)
        return 0;
    for (const struct jitscope_totals *other = totals->next; other; other = other->next)
        jitscope_totals_add_counts(totals, other);
    int result = 0;
    for (size_t i = 0, valued = 0; result == 0 && i < layout->record_count; i++) {
        const struct jitscope_profraw_record *record = &layout->records[i];
        struct jitscope_function_sum *sum = layout->sums[i];
        size_t first = record->counter_offset / layout->counter_size + layout->timestamp_counters;
        if (i + JITSCOPE_PREFETCH_DISTANCE < layout->record_count)
            jitscope_function_sum_prefetch(layout->sums[i + JITSCOPE_PREFETCH_DISTANCE]);
        struct jitscope_sums_shard *shard = jitscope_sums_lock(store, record->name_hash);
        sum->merges += totals->runs;
        if (!layout->repeats.count || !jitscope_table_get(&layout->repeats, i))
            jitscope_function_sum_add_counts(sum, totals->counters + first,
                                             totals->bitmap + record->bitmap_offset, 1);
        if (valued < layout->with_sites.count && layout->with_sites.items[valued].record == i)
            result = flush_sites(totals, layout->with_sites.items[valued++].first_site, sum, &shard->arena);
        jitscope_sums_unlock(shard);
    }
    free_totals(layout);
    return result;
}
