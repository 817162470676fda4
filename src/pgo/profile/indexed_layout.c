#include "pgo/profile/indexed_layout.h"

#include <errno.h>

static int add_counts(struct jitscope_indexed_layout *layout, const struct jitscope_profdata_changes *changes,
                      uint64_t weight) {
    if (!layout->totals)
        layout->totals = calloc(layout->blank.counter_count, sizeof *layout->totals);
    uint64_t *totals = layout->totals;
    for (size_t i = 0; totals && i < changes->counts.count; i++) {
        struct jitscope_count_change change = changes->counts.items[i];
        if (i + 8 * JITSCOPE_PREFETCH_DISTANCE < changes->counts.count)
            __builtin_prefetch(&totals[changes->counts.items[i + 8 * JITSCOPE_PREFETCH_DISTANCE].position]);
        totals[change.position] = jitscope_saturating_add(totals[change.position],
                                                          jitscope_saturating_multiply(change.count, weight));
    }
    layout->runs += totals != NULL;
    return totals ? 0 : -ENOMEM;
}

int jitscope_indexed_layout_add(struct jitscope_indexed_layout *layout,
                                const struct jitscope_profdata_changes *changes, uint64_t weight,
                                struct jitscope_sums *store) {
    const struct jitscope_indexed_addition addition = {layout->sums.items, layout->blank.version, weight};
    pthread_mutex_lock(&store->lock);
    int result = add_counts(layout, changes, weight);
    if (result == 0)
        result = jitscope_indexed_records_add(&changes->records, &addition, store);
    pthread_mutex_unlock(&store->lock);
    return result;
}

struct jitscope_indexed_layout *jitscope_indexed_layouts_acquire(struct jitscope_indexed_layouts *layouts) {
    pthread_mutex_lock(&layouts->lock);
    struct jitscope_indexed_layout *layout = layouts->shared;
    if (layout)
        layout->users++;
    pthread_mutex_unlock(&layouts->lock);
    return layout;
}

static void flush(const struct jitscope_indexed_layout *layout, struct jitscope_sums *store) {
    pthread_mutex_lock(&store->lock);
    for (size_t i = 0, first = 0; layout->runs && i < layout->sums.count; i++) {
        struct jitscope_function_sum *sum = layout->sums.items[i];
        if (i + JITSCOPE_PREFETCH_DISTANCE < layout->sums.count)
            jitscope_function_sum_prefetch(layout->sums.items[i + JITSCOPE_PREFETCH_DISTANCE]);
        sum->merges += layout->runs;
        jitscope_function_sum_add_counters(sum, layout->totals + first, 1);
        first += sum->record.counter_count;
    }
    pthread_mutex_unlock(&store->lock);
}

void jitscope_indexed_layouts_release(struct jitscope_indexed_layouts *layouts,
                                      struct jitscope_indexed_layout *layout) {
    if (!layout || --layout->users)
        return;
    flush(layout, layouts->store);
    jitscope_profdata_blank_free(&layout->blank);
    free(layout->totals);
    free(layout->sums.items);
    free(layout);
}

int jitscope_indexed_layouts_propose(struct jitscope_indexed_layouts *layouts,
                                     const struct jitscope_profdata *file,
                                     struct jitscope_indexed_layout **layout_out) {
    pthread_mutex_lock(&layouts->lock);
    bool worthwhile =
        file->name_count && (layouts->is_eager || file->name_count == layouts->unmatched_name_count);
    layouts->is_eager = false;
    layouts->unmatched_name_count = worthwhile ? 0 : file->name_count;
    pthread_mutex_unlock(&layouts->lock);
    struct jitscope_indexed_layout *layout = *layout_out = worthwhile ? calloc(1, sizeof *layout) : NULL;
    if (!layout)
        return worthwhile ? -ENOMEM : 0;
    layout->users = 1;
    layout->blank.version = file->version;
    return jitscope_buffer_reserve(&layout->blank.bytes, jitscope_reader_left(&file->items)) ? 0 : -ENOMEM;
}

void jitscope_indexed_layouts_share(struct jitscope_indexed_layouts *layouts,
                                    struct jitscope_indexed_layout *layout) {
    pthread_mutex_lock(&layouts->lock);
    struct jitscope_indexed_layout *old = layouts->shared;
    layouts->shared = layout;
    pthread_mutex_unlock(&layouts->lock);
    jitscope_indexed_layouts_release(layouts, old);
}
