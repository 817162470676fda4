#include "pgo/profile/indexed_records.h"

#include <errno.h>

enum { STAGE = JITSCOPE_PREFETCH_DISTANCE / 2 };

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

static int add_kind(struct jitscope_function_sum *function, unsigned kind,
                    const struct jitscope_profvalues_kind *data, uint64_t weight,
                    struct jitscope_arena *arena) {
    struct jitscope_site_sum *sums = jitscope_function_sum_sites(function, kind, arena);
    struct jitscope_reader words = jitscope_profvalues_words(data, false);
    for (size_t i = 0; sums && i < data->site_count; i++) {
        size_t count = data->value_counts[i];
        const uint8_t *values = jitscope_reader_bytes(&words, count * JITSCOPE_PROFRAW_VALUE_SIZE);
        if (count && values && jitscope_site_sum_add(&sums[i], kind, values, count, weight, arena) < 0)
            return -ENOMEM;
    }
    return sums ? 0 : -ENOMEM;
}

static int add_record(const struct jitscope_profdata_record *record, struct jitscope_function_sum *function,
                      const struct jitscope_indexed_addition *addition, struct jitscope_arena *arena) {
    jitscope_function_sum_add_counters(function, record->counters, addition->weight);
    uint8_t *bitmap = jitscope_function_sum_bitmap(function);
    for (size_t i = 0; i < record->bitmap_size; i++)
        bitmap[i] |= record->bitmap[i * jitscope_profdata_bitmap_stride(addition->version)];
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        if (record->values.kinds[kind].value_count &&
            add_kind(function, kind, &record->values.kinds[kind], addition->weight, arena) < 0)
            return -ENOMEM;
    return 0;
}

int jitscope_indexed_records_add(const jitscope_record_changes *records,
                                 const struct jitscope_indexed_addition *addition,
                                 struct jitscope_sums *store) {
    int result = 0;
    for (size_t i = 0; result == 0 && i < records->count; i++) {
        const struct jitscope_record_change *change = &records->items[i];
        if (i + 4 * STAGE < records->count)
            prefetch_records(addition->sums, change);
        result = add_record(&change->record, addition->sums[change->position], addition, &store->arena);
    }
    return result;
}
