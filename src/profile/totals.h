/* The sums of a raw module's whole counter and bitmap sections over many runs. */
#ifndef JITSCOPE_PROFILE_TOTALS_H
#define JITSCOPE_PROFILE_TOTALS_H

#include "format/profraw.h"

struct jitscope_totals {
    struct jitscope_totals *next;
    uint64_t runs;
    size_t counter_count, bitmap_size;
    uint8_t *bitmap;
    uint64_t counters[]; /* they stop at UINT64_MAX */
};

/* Returns zeroed totals, to be freed, or NULL. */
struct jitscope_totals *jitscope_totals_create(size_t counter_count, size_t bitmap_size);

/* Adds a module of the same sizes. Returns the OR of its counts, as a bound on the largest. */
uint64_t jitscope_totals_add_module(struct jitscope_totals *totals,
                                    const struct jitscope_profraw_module *module, uint64_t weight);
void jitscope_totals_add(struct jitscope_totals *totals, const struct jitscope_totals *other);

#endif
