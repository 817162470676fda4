/* The sums of one binary's counter section, bitmap section and value sites over many runs, in the order of
 * its files. One thread at a time adds to them, with no locks and no searching. */
#ifndef JITSCOPE_PGO_PROFILE_TOTALS_H
#define JITSCOPE_PGO_PROFILE_TOTALS_H

#include "format/pgo/profraw.h"
#include "pgo/profile/sites.h"

struct jitscope_totals {
    struct jitscope_totals *next;
    uint64_t runs;
    size_t counter_count, bitmap_size;
    uint8_t *bitmap;
    struct jitscope_site_sum *sites;
    struct jitscope_arena values;
    uint64_t counters[]; /* they stop at UINT64_MAX */
};

/* Returns zeroed totals, or NULL. */
struct jitscope_totals *jitscope_totals_create(size_t counter_count, size_t bitmap_size, size_t site_count);
void jitscope_totals_destroy(struct jitscope_totals *totals);

/* Adds the counters and the bitmap of a module of the same sizes. Returns the OR of its counts, as a bound on
 * the largest. */
uint64_t jitscope_totals_add_module(struct jitscope_totals *totals,
                                    const struct jitscope_profraw_module *module, uint64_t weight);
void jitscope_totals_add_counts(struct jitscope_totals *totals, const struct jitscope_totals *other);

#endif
