/* A shard is a set of value cells that one thread counts in, with a hash table to find them.
 *
 * No thread writes another's cells, so counts are exact without atomic instructions. A thread that has exited
 * leaves its shard, counts and all, to the next thread that needs one.
 */
#ifndef JITSCOPE_PGO_RUNTIME_SHARDS_H
#define JITSCOPE_PGO_RUNTIME_SHARDS_H

#include "format/pgo/cells.h"

struct jitscope_shard {
    struct jitscope_cell head;
    struct jitscope_shard *next;
    struct jitscope_shard_table *table;
    uint64_t owner; /* process and thread id; 0 if the shard is free */
    bool entered;
    struct jitscope_value_cell *bookmark; /* for its user; the cell may have turned to zeros */
};

/* Open addressing with linear probing. A free slot points to a cell that matches nothing. */
struct jitscope_shard_table {
    struct jitscope_cell head;
    struct jitscope_shard *shard;
    uint64_t filled;                  /* slots that are not free */
    uint64_t detours;                 /* lookups that succeeded only after the first slot */
    struct jitscope_rt_table hashing; /* generated code sees this, and the slots right after it */
};

/* This thread's `hashing`; before it has a shard, that of an empty table. Reach it through thread_table.h
 * where that can tell, because __tls_get_addr may call malloc. */
extern __thread struct jitscope_rt_table *jitscope_thread_table __attribute__((visibility("hidden")));

static inline struct jitscope_rt_table **jitscope_thread_table_at(intptr_t offset) {
    return (struct jitscope_rt_table **)((uintptr_t)__builtin_thread_pointer() + offset);
}

struct jitscope_rt_table **jitscope_thread_table_find_dynamic(void);

static inline struct jitscope_value_cell **jitscope_shard_slots(const struct jitscope_rt_table *hashing) {
    return (struct jitscope_value_cell **)(hashing + 1);
}

static inline size_t jitscope_shard_home(const struct jitscope_rt_table *hashing, uint64_t key,
                                         uint64_t value) {
    return (value + key) * hashing->multiplier >> hashing->shift;
}

/* Gives the calling thread sole use of a shard until it leaves, even against its own signal handlers. Returns
 * NULL if memory runs out. */
struct jitscope_shard *jitscope_shard_enter(void);
void jitscope_shard_leave(struct jitscope_shard *shard);

/* The shard's cell for this key and value, or NULL. */
struct jitscope_value_cell *jitscope_shard_find(struct jitscope_shard *shard, uint64_t key, uint64_t value);

/* Makes sure that one more cell can be added. Returns 0 or -ENOMEM. */
int jitscope_shard_reserve(struct jitscope_shard *shard);
void jitscope_shard_add(struct jitscope_shard *shard, struct jitscope_value_cell *cell);

/* For a forked child, whose shards may hold cells that its parent still counts in. */
void jitscope_shards_forget(void);

#endif
