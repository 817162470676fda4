/* The sum of what one value site saw. Nothing is cut until it is read, so the order of inputs cannot matter.
 */
#ifndef JITSCOPE_PGO_PROFILE_SITES_H
#define JITSCOPE_PGO_PROFILE_SITES_H

#include "base/arena.h"
#include "base/prefetch.h"
#include "format/pgo/profrecord.h"

/* Zero it to start. A value may have several entries until they are next combined. */
struct jitscope_site_sum {
    struct jitscope_site_entry *entries;
    uint32_t count, capacity;
};

JITSCOPE_PREFETCHING jitscope_site_sum_prefetch(const struct jitscope_site_sum *sum) {
    if (sum->entries)
        jitscope_prefetch_bytes(sum->entries, 2 * (size_t)JITSCOPE_CACHE_LINE + 1);
}

/* These return 0 or -ENOMEM. `values` are one or more of struct jitscope_profile_value, perhaps unaligned. */
int jitscope_site_sum_add(struct jitscope_site_sum *sum, unsigned kind, const void *values, size_t count,
                          uint64_t weight, struct jitscope_arena *arena);
int jitscope_site_sum_absorb(struct jitscope_site_sum *sum, const struct jitscope_site_sum *other,
                             struct jitscope_arena *arena);

/* Gives the values by falling count, cut to the format's limit. Equal counts are ordered by value, or as
 * they were given if `keep_order`, which is what LLVM does with a record that it has not merged. */
int jitscope_site_sum_read(struct jitscope_site_sum *sum, unsigned kind, bool keep_order,
                           struct jitscope_arena *arena, struct jitscope_profile_site *site_out);

#endif
