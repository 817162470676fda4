#include "pgo/profile/indexed_layout.h"

#include <errno.h>

enum { STAGE = JITSCOPE_PREFETCH_DISTANCE / 2 };

static void add_counters(struct jitscope_function_sum *const *sums,
                         const struct jitscope_counters_change *changes, size_t count, uint64_t weight) {
    for (size_t i = 0; i < count; i++) {
        const struct jitscope_counters_change *change = &changes[i];
        if (i + 6 * STAGE < count) {
            const struct jitscope_counters_change *soon = change + 3 * STAGE;
            size_t size = soon->counter_count * sizeof(uint64_t);
            __builtin_prefetch(&sums[change[6 * STAGE].position]);
            jitscope_prefetch_bytes(&sums[soon->position]->saturated, size + sizeof(uint32_t));
            jitscope_prefetch_bytes(soon->counters, size);
        }
        jitscope_function_sum_add_counters(sums[change->position], change->counters, change->counter_count,
                                           weight);
    }
}

/* Each step from a record to the values of its first sites would miss the cache. */
JITSCOPE_PREFETCHING prefetch_records(struct jitscope_function_sum *const *sums,
                                      const struct jitscope_record_change *changes) {
    __builtin_prefetch(&sums[changes[4 * STAGE].position]);
    jitscope_function_sum_prefetch(sums[changes[3 * STAGE].position]);
    jitscope_prefetch_bytes(changes[2 * STAGE].record.counters, 3 * (size_t)JITSCOPE_CACHE_LINE);
    __builtin_prefetch(sums[changes[2 * STAGE].position]->sites);
    const struct jitscope_function_sum *soon = sums[changes[STAGE].position];
    size_t site_count = JITSCOPE_MAX(soon->record.kinds[JITSCOPE_PROFILE_CALL_TARGETS].site_count, 1);
    for (size_t i = 0; soon->sites && i < JITSCOPE_MIN(site_count, STAGE); i++)
        jitscope_site_sum_prefetch(&soon->sites[i]);
}

int jitscope_indexed_layout_add(struct jitscope_indexed_layout *layout,
                                const struct jitscope_profdata_changes *changes, uint64_t weight,
                                struct jitscope_sums *store) {
    int result = 0;
    pthread_mutex_lock(&store->lock);
    add_counters(layout->sums.items, changes->counters.items, changes->counters.count, weight);
    for (size_t i = 0; result == 0 && i < changes->records.count; i++) {
        const struct jitscope_record_change *change = &changes->records.items[i];
        if (i + 4 * STAGE < changes->records.count)
            prefetch_records(layout->sums.items, change);
        result = jitscope_function_sum_add_indexed(layout->sums.items[change->position], &change->record,
                                                   layout->blank.version, weight, &store->arena);
    }
    pthread_mutex_unlock(&store->lock);
    layout->runs++;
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

static void count_runs(const struct jitscope_indexed_layout *layout, struct jitscope_sums *store) {
    uint64_t runs = layout->runs;
    pthread_mutex_lock(&store->lock);
    for (size_t i = 0; runs && i < layout->sums.count; i++)
        layout->sums.items[i]->merges += runs;
    pthread_mutex_unlock(&store->lock);
}

void jitscope_indexed_layouts_release(struct jitscope_indexed_layouts *layouts,
                                      struct jitscope_indexed_layout *layout) {
    if (!layout || --layout->users)
        return;
    count_runs(layout, layouts->store);
    jitscope_profdata_blank_free(&layout->blank);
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
