#include "format/pgo/profsummary.h"

#include <errno.h>

#include "base/array.h"

const uint64_t jitscope_profsummary_cutoffs[] = {10000,  100000, 200000, 300000, 400000, 500000,
                                                 600000, 700000, 800000, 900000, 950000, 990000,
                                                 999000, 999900, 999990, 999999};

void jitscope_profsummary_free(struct jitscope_profsummary *summary) {
    jitscope_table_free(&summary->frequencies);
}

int jitscope_profsummary_add(struct jitscope_profsummary *summary,
                             const struct jitscope_profile_record *record) {
    if (jitscope_profrecord_is_pseudo(record))
        return 0;
    summary->function_count++;
    summary->counter_count += record->counter_count;
    summary->max_function_count = JITSCOPE_MAX(summary->max_function_count, record->counters[0]);
    for (size_t i = 0; i < record->counter_count; i++) {
        uint64_t count = record->counters[i];
        if (!count)
            continue;
        summary->max_internal_count = JITSCOPE_MAX(summary->max_internal_count, i ? count : 0);
        summary->total = jitscope_saturating_add(summary->total, count);
        if (count < JITSCOPE_PROFSUMMARY_SMALL)
            summary->small_frequencies[count]++;
        else if (jitscope_table_put(&summary->frequencies, count,
                                    jitscope_table_get(&summary->frequencies, count) + 1) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int by_falling_key(const void *left, const void *right) {
    const struct jitscope_table_entry *a = left, *b = right;
    return JITSCOPE_COMPARE(b->key, a->key);
}

int jitscope_profsummary_rows(const struct jitscope_profsummary *summary, const uint64_t *cutoffs,
                              size_t count, struct jitscope_profsummary_row *rows_out) {
    const struct jitscope_table *table = &summary->frequencies;
    struct jitscope_table_entry *groups = calloc(table->count + JITSCOPE_PROFSUMMARY_SMALL, sizeof *groups);
    if (!groups)
        return -ENOMEM;
    size_t group_count = 0;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->entries[i].value)
            groups[group_count++] = table->entries[i];
    qsort(groups, group_count, sizeof *groups, by_falling_key);
    for (size_t small = JITSCOPE_PROFSUMMARY_SMALL - 1; small; small--)
        if (summary->small_frequencies[small])
            groups[group_count++] = (struct jitscope_table_entry){small, summary->small_frequencies[small]};

    struct jitscope_profsummary_row row = {0};
    __uint128_t sum = 0;
    for (size_t i = 0, taken = 0; i < count; i++) {
        row.cutoff = cutoffs[i];
        __uint128_t wanted = (__uint128_t)summary->total * row.cutoff / JITSCOPE_PROFSUMMARY_SCALE;
        for (; sum < wanted && taken < group_count; taken++) {
            row.min_count = groups[taken].key;
            row.counter_count += groups[taken].value;
            sum += (__uint128_t)groups[taken].key * groups[taken].value;
        }
        rows_out[i] = row;
    }
    free(groups);
    return 0;
}

int jitscope_profsummary_write(const struct jitscope_profsummary *summary, struct jitscope_buffer *buffer) {
    struct jitscope_profsummary_row rows[JITSCOPE_PROFSUMMARY_CUTOFFS];
    if (jitscope_profsummary_rows(summary, jitscope_profsummary_cutoffs, JITSCOPE_COUNT_OF(rows), rows) < 0)
        return -ENOMEM;
    const uint64_t fields[] = {
        summary->function_count,     summary->counter_count,
        summary->max_function_count, JITSCOPE_MAX(summary->max_function_count, summary->max_internal_count),
        summary->max_internal_count, summary->total};
    jitscope_buffer_u64(buffer, JITSCOPE_COUNT_OF(fields));
    jitscope_buffer_u64(buffer, JITSCOPE_COUNT_OF(rows));
    jitscope_buffer_bytes(buffer, fields, sizeof fields);
    jitscope_buffer_bytes(buffer, rows, sizeof rows);
    return buffer->failed ? -ENOMEM : 0;
}
