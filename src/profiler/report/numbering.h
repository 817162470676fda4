#ifndef JITSCOPE_PROFILER_REPORT_NUMBERING_H
#define JITSCOPE_PROFILER_REPORT_NUMBERING_H

#include "base/must.h"
#include "base/table.h"
#include "format/pgo/profrecord.h"

/* Numbers keys from 1 as they are first seen. */
static inline uint32_t jitscope_number_of(struct jitscope_table *table, uint64_t key) {
    uint64_t number = jitscope_table_get(table, key);
    if (!number) {
        number = table->count + 1;
        jitscope_must_succeed(jitscope_table_put(table, key, number));
    }
    return (uint32_t)number;
}

/* Returns the key's new total. */
static inline uint64_t jitscope_add_to_total(struct jitscope_table *table, uint64_t key, uint64_t amount) {
    uint64_t total = jitscope_saturating_add(jitscope_table_get(table, key), amount);
    if (amount)
        jitscope_must_succeed(jitscope_table_put(table, key, total));
    return total;
}

#endif
