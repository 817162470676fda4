/* A lane is a set of value cells that one thread counts in, with a hash table to find them.
 *
 * No thread writes another's cells, so counts are exact without atomic instructions. A thread that has exited
 * leaves its lane, counts and all, to the next thread that needs one.
 */
#ifndef JITSCOPE_PGO_RUNTIME_LANES_H
#define JITSCOPE_PGO_RUNTIME_LANES_H

#include "format/pgo/cells.h"

/* Open addressing with linear probing. A free slot points to a cell that matches nothing. */
struct jitscope_lane_table {
    struct jitscope_cell head;
    struct jitscope_lane *lane;
    uint64_t filled;                  /* slots that are not free */
    uint64_t detours;                 /* lookups that succeeded only after the first slot */
    struct jitscope_rt_table hashing; /* generated code sees this, and the slots right after it */
};

/* This thread's `hashing`; before it has a lane, that of an empty table. Reach it through thread_table.h
 * where that can tell, because __tls_get_addr may call malloc. */
extern __thread struct jitscope_rt_table *jitscope_thread_table __attribute__((visibility("hidden")));

static inline struct jitscope_rt_table **jitscope_thread_table_at(intptr_t offset) {
    return (struct jitscope_rt_table **)((uintptr_t)__builtin_thread_pointer() + offset);
}

struct jitscope_rt_table **jitscope_thread_table_find_dynamic(void);

static inline struct jitscope_value_cell **jitscope_lane_slots(const struct jitscope_rt_table *hashing) {
    return (struct jitscope_value_cell **)(hashing + 1);
}

static inline size_t jitscope_lane_home(const struct jitscope_rt_table *hashing, uint64_t key,
                                        uint64_t value) {
    return (value + key) * hashing->multiplier >> hashing->shift;
}

/* Gives the calling thread sole use of a lane until it leaves, even against its own signal handlers. Returns
 * NULL if memory runs out. */
struct jitscope_lane *jitscope_lane_enter(void);
void jitscope_lane_leave(struct jitscope_lane *lane);

/* The lane's cell for this key and value, or NULL. */
struct jitscope_value_cell *jitscope_lane_find(struct jitscope_lane *lane, uint64_t key, uint64_t value);

/* Makes sure that one more cell can be added. Returns 0 or -ENOMEM. */
int jitscope_lane_reserve(struct jitscope_lane *lane);
void jitscope_lane_add(struct jitscope_lane *lane, struct jitscope_value_cell *cell);

/* For a forked child, whose lanes may hold cells that its parent still counts in. */
void jitscope_lanes_forget(void);

#endif
