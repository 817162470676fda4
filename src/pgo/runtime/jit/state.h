/* The runtime of a JIT, whose functions come and go while the program runs.
 *
 * A compiler lays its records out in sections. A JIT instead registers each function (functions.h), and gets
 * counters that lie in a cell and never move (function_cell.h). The counts outlive the code: a function that
 * is registered again with the same name and hash carries on with them. sites.c records and reads values,
 * targets.h names the addresses that call sites saw, write.c turns the cells into a profile, and runtime.c
 * makes and frees it all.
 *
 * Counting and recording take no lock. Registering, naming, reading a site and writing take the runtime's.
 *
 * This header has what a runtime keeps besides its cells.
 */
#ifndef JITSCOPE_PGO_RUNTIME_JIT_STATE_H
#define JITSCOPE_PGO_RUNTIME_JIT_STATE_H

#include <pthread.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/table.h"
#include "pgo/runtime/store.h"

struct jitscope_rt_site {
    uint64_t key;
    struct jitscope_rt *runtime;
    struct jitscope_value_cell *cells; /* those of every thread */
    enum jitscope_rt_kind kind;
};

/* All that is known under one name. */
struct jitscope_rt_name {
    uint64_t hash;
    const char *text;                        /* in a cell */
    struct jitscope_address_cell *addresses; /* the latest first */
};

/* A profile record. It stays when its handles are gone. */
struct jitscope_rt_counts {
    struct jitscope_function_cell *cell;
    struct jitscope_rt_site sites[]; /* kind after kind */
};

struct jitscope_rt_function {
    struct jitscope_rt *runtime;
    struct jitscope_rt_counts *counts;
    JITSCOPE_ARRAY(uint64_t) addresses;
};

struct jitscope_rt {
    struct jitscope_cell_store store;
    struct jitscope_live_file file;
    uint64_t flags;
    struct jitscope_value_cell
        *unindexed;           /* new cells of call sites, which recording adds without the lock */
    struct jitscope_rt *next; /* among all runtimes */

    pthread_mutex_t lock; /* guards all below */
    struct jitscope_arena arena;
    JITSCOPE_ARRAY(struct jitscope_rt_record) records; /* in the order of registration */
    bool has_sites;
    uint64_t map_digest;
    struct jitscope_table counts;    /* by name and hash */
    struct jitscope_table handles;   /* by their own address */
    struct jitscope_table names;     /* by hash */
    struct jitscope_table addresses; /* address cells, by address */
    struct jitscope_table claimants; /* the handle that last added each address */
    struct jitscope_address_cell *unused_addresses;
    struct jitscope_table cells_by_value; /* call sites' value cells, linked by `next_with_value` */
    struct jitscope_value_cell *scanned;  /* sketches, and cells that could not be indexed; linked likewise */
};

/* The flags of the profile's version word. */
static inline uint64_t jitscope_rt_profile_flags(const struct jitscope_rt *runtime) {
    return runtime->store.pattern.flags;
}

#endif
