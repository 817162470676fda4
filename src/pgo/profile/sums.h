/* The running sum of every function. Threads unpack, hash and check their inputs side by side, and then hold
 * the one lock to add many functions at a time. A pointer that is returned is NULL when memory runs out. */
#ifndef JITSCOPE_PGO_PROFILE_SUMS_H
#define JITSCOPE_PGO_PROFILE_SUMS_H

#include "base/prefetch.h"
#include "pgo/profile/name_blobs.h"
#include "pgo/profile/sites.h"

/* Records that share a name and a hash but not a shape (their numbers of counters, bitmap bytes and sites)
 * get a sum each. Choosing between those is left to the end, where the order of inputs cannot sway it. */
struct jitscope_function_sum {
    struct jitscope_profile_record
        record; /* first, so that it leads back here; a snapshot fills in its sites */
    struct jitscope_stored_name *name;
    struct jitscope_function_sum *next;
    struct jitscope_site_sum *sites; /* every kind's, end to end; NULL until there is a value */
    const char *origin;              /* the first input that had it */
    uint64_t merges;                 /* how many records were added */
    uint32_t position;               /* among the records of `origin` */
    bool pseudo, saturated, reported;
    uint64_t counters[]; /* followed by the bitmap */
};

struct jitscope_sums {
    struct jitscope_name_store names;
    struct jitscope_name_blobs blobs;
    pthread_mutex_t lock;
    struct jitscope_table others; /* by shape: the functions that came second or later under a name */
    struct jitscope_arena arena;
};

/* Where a record comes from. The label outlives the store. */
struct jitscope_origin {
    const char *label;
    uint32_t position;
};

void jitscope_sums_init(struct jitscope_sums *store);
void jitscope_sums_free(struct jitscope_sums *store);

/* These take the lock themselves. Those with a result return 0 or -ENOMEM. A name's hash is only a hint,
 * which saves computing it for a name that is there already. */
int jitscope_sums_note_name(struct jitscope_sums *store, const struct jitscope_hashed_name *name,
                            bool is_vtable);
void jitscope_sums_note_vtables(struct jitscope_sums *store, const jitscope_name_list *list);
int jitscope_sums_add_record(struct jitscope_sums *store, struct jitscope_hashed_name name,
                             const struct jitscope_profile_record *record, uint64_t weight,
                             struct jitscope_origin origin);

/* Returns the name with this hash, or NULL. No thread may be adding. */
const char *jitscope_sums_name_of(const struct jitscope_sums *store, uint64_t hash);

/* Finds or makes the sum for the hash and the sizes of `shape`, whose pointers are not used. Needs the lock,
 * as does any change to the sum. */
struct jitscope_function_sum *jitscope_sums_function(struct jitscope_sums *store,
                                                     struct jitscope_stored_name *name,
                                                     const struct jitscope_profile_record *shape, bool pseudo,
                                                     struct jitscope_origin origin);

/* An empty sum that belongs to no store. */
struct jitscope_function_sum *jitscope_function_sum_create(struct jitscope_stored_name *name,
                                                           const struct jitscope_profile_record *shape,
                                                           struct jitscope_arena *arena);

static inline bool jitscope_function_sum_has_shape(const struct jitscope_function_sum *function,
                                                   const struct jitscope_profile_record *shape, bool pseudo) {
    const struct jitscope_profile_record *own = &function->record;
    bool same = own->hash == shape->hash && own->counter_count == shape->counter_count &&
                own->bitmap_size == shape->bitmap_size && function->pseudo == pseudo;
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        same &= own->kinds[kind].site_count == shape->kinds[kind].site_count;
    return same;
}

static inline uint8_t *jitscope_function_sum_bitmap(struct jitscope_function_sum *function) {
    return (uint8_t *)(function->counters + function->record.counter_count);
}

/* The arrays have the function's own lengths. The first takes counters that may be unaligned. */
void jitscope_function_sum_add_counters(struct jitscope_function_sum *function, const void *counters,
                                        uint64_t weight);
void jitscope_function_sum_add_counts(struct jitscope_function_sum *function, const uint64_t *counters,
                                      const uint8_t *bitmap, uint64_t weight);
int jitscope_function_sum_absorb_sites(struct jitscope_function_sum *function, unsigned kind,
                                       const struct jitscope_site_sum *sites, struct jitscope_arena *arena);

JITSCOPE_PREFETCHING jitscope_function_sum_prefetch(const struct jitscope_function_sum *function) {
    jitscope_prefetch_bytes(function, sizeof *function + JITSCOPE_CACHE_LINE);
}

/* For a loop over names that will soon want the first sum of one, and later that of another. */
JITSCOPE_PREFETCHING jitscope_sums_prefetch(const struct jitscope_stored_name *soon,
                                            const struct jitscope_stored_name *later) {
    __builtin_prefetch(&later->functions);
    if (soon->functions)
        jitscope_function_sum_prefetch(soon->functions);
}

/* The sums of one kind's sites, made on first use. */
struct jitscope_site_sum *jitscope_function_sum_sites(struct jitscope_function_sum *function, unsigned kind,
                                                      struct jitscope_arena *arena);

static inline const struct jitscope_function_sum *
jitscope_function_sum_of(const struct jitscope_profile_record *record) {
    return (const struct jitscope_function_sum *)record;
}

#endif
