/* A layout's lifetime, and the way of its totals into the store. */
#include "pgo/profile/layout.h"

#include <errno.h>

struct jitscope_module_layout *jitscope_module_layout_create(void) {
    struct jitscope_module_layout *layout = malloc(sizeof *layout);
    if (layout)
        *layout = (struct jitscope_module_layout){.lock = PTHREAD_MUTEX_INITIALIZER};
    return layout;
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
    jitscope_table_free(&layout->repeats);
    jitscope_function_map_free(&layout->functions);
    jitscope_buffer_free(&layout->blank_values);
    jitscope_buffer_free(&layout->packed_names);
    jitscope_buffer_free(&layout->packed_vtable_names);
    free(layout->with_sites.items);
    free(layout->records);
    free(layout->record_names);
    free(layout->vtable_names.items);
    free(layout);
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

static struct jitscope_function_sum *sum_of(const struct jitscope_module_layout *layout, size_t index,
                                            struct jitscope_sums *store, struct jitscope_origin origin) {
    const struct jitscope_profraw_record *record = &layout->records[index];
    struct jitscope_profile_record shape;
    shape.hash = record->hash;
    shape.counter_count = record->counter_count - layout->timestamp_counters;
    shape.bitmap_size = record->bitmap_size;
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        shape.kinds[kind].site_count = record->site_counts[kind];
    return jitscope_sums_function(store, layout->record_names[index], &shape, false, origin);
}

/* Adds the counts of the first of a list of totals, and the values of all. Needs the store's lock. */
static int add_to_sums(const struct jitscope_module_layout *layout, const struct jitscope_totals *totals,
                       struct jitscope_sums *store, struct jitscope_origin origin) {
    unsigned counter_shift = __builtin_ctz(layout->counter_size);
    int result = 0;
    for (size_t i = 0, valued = 0; result == 0 && i < layout->record_count; i++, origin.position++) {
        struct jitscope_stored_name *const *names = layout->record_names + i;
        if (i + 2 * JITSCOPE_PREFETCH_DISTANCE < layout->record_count)
            jitscope_sums_prefetch(names[JITSCOPE_PREFETCH_DISTANCE], names[2 * JITSCOPE_PREFETCH_DISTANCE]);
        struct jitscope_function_sum *sum = sum_of(layout, i, store, origin);
        if (!sum)
            return -ENOMEM;
        sum->merges += totals->runs;
        const struct jitscope_profraw_record *record = &layout->records[i];
        size_t first = (record->counter_offset >> counter_shift) + layout->timestamp_counters;
        if (!layout->repeats.count || !jitscope_table_get(&layout->repeats, i))
            jitscope_function_sum_add_counts(sum, totals->counters + first,
                                             totals->bitmap + record->bitmap_offset, 1);
        if (valued < layout->with_sites.count && layout->with_sites.items[valued].record == i)
            result = flush_sites(totals, layout->with_sites.items[valued++].first_site, sum, &store->arena);
    }
    return result;
}

static int move_to_store(const struct jitscope_module_layout *layout, const struct jitscope_totals *totals,
                         struct jitscope_sums *store, struct jitscope_origin origin) {
    jitscope_sums_note_vtables(store, &layout->vtable_names);
    pthread_mutex_lock(&store->lock);
    int result = add_to_sums(layout, totals, store, origin);
    pthread_mutex_unlock(&store->lock);
    return result;
}

int jitscope_module_layout_return_totals(struct jitscope_module_layout *layout,
                                         struct jitscope_totals *totals, struct jitscope_sums *store,
                                         struct jitscope_origin origin) {
    pthread_mutex_lock(&layout->lock);
    bool is_first = !layout->in_store;
    layout->in_store = true;
    totals->next = layout->idle_totals;
    if (!is_first)
        layout->idle_totals = totals;
    pthread_mutex_unlock(&layout->lock);
    if (!is_first)
        return 0;
    int result = move_to_store(layout, totals, store, origin);
    jitscope_totals_destroy(totals);
    return result;
}

int jitscope_module_layout_flush(struct jitscope_module_layout *layout, struct jitscope_sums *store) {
    struct jitscope_totals *totals = layout->idle_totals;
    if (!totals)
        return 0;
    for (const struct jitscope_totals *other = totals->next; other; other = other->next)
        jitscope_totals_add_counts(totals, other);
    /* The first run has made every sum, so none takes this origin. */
    int result = move_to_store(layout, totals, store, (struct jitscope_origin){0});
    free_totals(layout);
    return result;
}
