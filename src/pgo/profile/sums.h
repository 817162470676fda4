/* The running sum of every function. It is split by name hash into shards, each with its own lock, so that
 * threads seldom wait for each other. Functions that return a pointer give NULL when memory runs out. */
#ifndef JITSCOPE_PGO_PROFILE_SUMS_H
#define JITSCOPE_PGO_PROFILE_SUMS_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/table.h"
#include "pgo/profile/names.h"
#include "pgo/profile/sites.h"

enum { JITSCOPE_SUMS_SHARDS = 16, JITSCOPE_CACHE_LINE = 64, JITSCOPE_PREFETCH_DISTANCE = 8 };

struct jitscope_stored_name {
    uint64_t hash;
    size_t size;
    struct jitscope_function_sum *functions; /* a list; NULL for a name that only values refer to */
    bool is_vtable;
    char text[];
};

/* Records that share a name and a hash but not a shape (their numbers of counters, bitmap bytes and sites)
 * get a sum each. Choosing between those is left to the end, where the order of inputs cannot sway it. */
struct jitscope_function_sum {
    struct jitscope_profile_record
        record; /* first, so that it leads back here; a snapshot fills in its sites */
    struct jitscope_stored_name *name;
    struct jitscope_function_sum *next;
    struct jitscope_site_sum *sites; /* every kind's, end to end; NULL until there is a value */
    const char *origin;              /* the first input that had it */
    uint64_t name_hash;
    uint64_t merges;   /* how many records were added */
    uint32_t position; /* among the records of `origin` */
    bool pseudo, saturated, reported;
    uint64_t counters[]; /* followed by the bitmap */
};

struct jitscope_sums_shard {
    _Alignas(JITSCOPE_CACHE_LINE) pthread_mutex_t lock;
    struct jitscope_table names;
    struct jitscope_table others; /* by shape: the functions that came second or later under a name */
    struct jitscope_arena arena;
    atomic_uintptr_t name_slots; /* where `names` was last seen, for prefetching without the lock */
    atomic_size_t name_mask;
};

struct jitscope_sums {
    struct jitscope_sums_shard shards[JITSCOPE_SUMS_SHARDS];
};

/* Where a record comes from. The label outlives the store. */
struct jitscope_origin {
    const char *label;
    uint32_t position;
};

void jitscope_sums_init(struct jitscope_sums *store);
void jitscope_sums_free(struct jitscope_sums *store);

/* Hints that a name will soon be looked up. */
void jitscope_sums_prefetch(const struct jitscope_sums *store, uint64_t name_hash);

/* Returns the name if it is there under that hash, which proves the hash right; otherwise NULL. */
struct jitscope_stored_name *jitscope_sums_find_name(struct jitscope_sums *store,
                                                     const struct jitscope_hashed_name *name);

/* Locks the shard of a name. The functions that take a shard need it locked. */
struct jitscope_sums_shard *jitscope_sums_lock(struct jitscope_sums *store, uint64_t name_hash);
void jitscope_sums_unlock(struct jitscope_sums_shard *shard);

struct jitscope_stored_name *jitscope_sums_add_name(struct jitscope_sums_shard *shard,
                                                    const struct jitscope_hashed_name *name);

/* Finds or makes the sum for the hash and the sizes of `shape`, whose pointers are not used. */
struct jitscope_function_sum *jitscope_sums_function(struct jitscope_sums_shard *shard,
                                                     struct jitscope_stored_name *name,
                                                     const struct jitscope_profile_record *shape, bool pseudo,
                                                     struct jitscope_origin origin);

/* These take the lock themselves, and return 0 or -ENOMEM. */
int jitscope_sums_note_name(struct jitscope_sums *store, const struct jitscope_hashed_name *name,
                            bool is_vtable);
int jitscope_sums_note_vtables(struct jitscope_sums *store, const struct jitscope_name_list *list);
/* The name's hash is only a hint, which saves computing it for a name that is there already. */
int jitscope_sums_add_record(struct jitscope_sums *store, struct jitscope_hashed_name name,
                             const struct jitscope_profile_record *record, uint64_t weight,
                             struct jitscope_origin origin);

/* If there is a sum for this name and shape, counts one more record as merged into it and returns it.
 */
struct jitscope_function_sum *jitscope_sums_claim(struct jitscope_sums *store,
                                                  const struct jitscope_hashed_name *name,
                                                  const struct jitscope_profile_record *shape, bool pseudo);
void jitscope_sums_count_merges(struct jitscope_sums *store, struct jitscope_function_sum *function,
                                int64_t change);
/* Adds the record that a sum was claimed for. Returns 0 or -ENOMEM. */
int jitscope_sums_add_claimed(struct jitscope_sums *store, struct jitscope_function_sum *function,
                              const struct jitscope_profile_record *record, uint64_t weight);

/* Returns the name with this hash, or NULL. No thread may be adding. */
const char *jitscope_sums_name_of(const struct jitscope_sums *store, uint64_t hash);

/* Mixes a function's hash and sizes into a seed. */
uint64_t jitscope_shape_key(uint64_t seed, const struct jitscope_profile_record *shape);

/* An empty sum that belongs to no store. */
struct jitscope_function_sum *jitscope_function_sum_create(struct jitscope_stored_name *name,
                                                           const struct jitscope_profile_record *shape,
                                                           struct jitscope_arena *arena);

bool jitscope_function_sum_has_shape(const struct jitscope_function_sum *function,
                                     const struct jitscope_profile_record *shape, bool pseudo);

/* The arrays have the function's own lengths. */
void jitscope_function_sum_add_counts(struct jitscope_function_sum *function, const uint64_t *counters,
                                      const uint8_t *bitmap, uint64_t weight);
int jitscope_function_sum_absorb_sites(struct jitscope_function_sum *function, unsigned kind,
                                       const struct jitscope_site_sum *sites, struct jitscope_arena *arena);

static inline void jitscope_function_sum_prefetch(const struct jitscope_function_sum *function) {
    for (size_t offset = 0; offset < sizeof *function + JITSCOPE_CACHE_LINE; offset += JITSCOPE_CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)function + offset));
}

/* The sums of one kind's sites, made on first use. */
struct jitscope_site_sum *jitscope_function_sum_sites(struct jitscope_function_sum *function, unsigned kind,
                                                      struct jitscope_arena *arena);

static inline const struct jitscope_function_sum *
jitscope_function_sum_of(const struct jitscope_profile_record *record) {
    return (const struct jitscope_function_sum *)record;
}

#endif
