/* Every name that a profile has met, kept once. Threads add them in batches, which pays for the lock and lets
 * their hashing and their misses of the cache overlap. */
#ifndef JITSCOPE_PGO_PROFILE_NAMES_H
#define JITSCOPE_PGO_PROFILE_NAMES_H

#include <pthread.h>
#include <stdbool.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/hash_index.h"
#include "format/pgo/name_hashes.h"

enum { JITSCOPE_NAME_BATCH = 512 };

/* A name is stored while its input is still being checked. Until the sums (sums.h) set one of the fields that
 * are theirs, it is no part of the profile. */
struct jitscope_stored_name {
    uint64_t hash;
    size_t size;
    struct jitscope_function_sum *functions; /* a list */
    bool is_target, is_vtable;               /* values may refer to it */
    char text[];
};

/* Zero it and set `lock` to start. */
struct jitscope_name_store {
    pthread_mutex_t lock;
    JITSCOPE_ARRAY(struct jitscope_stored_name *) all; /* in the order in which they lie in memory */
    struct jitscope_hash_index index;
    struct jitscope_arena arena;
    _Atomic size_t size; /* in bytes */
};

struct jitscope_hashed_name jitscope_name_hashed(const char *text, size_t size);

void jitscope_name_store_free(struct jitscope_name_store *store);

/* Finds or stores up to a batch of names, and sets their hashes. Returns 0 or -ENOMEM. */
int jitscope_name_store_add(struct jitscope_name_store *store, struct jitscope_hashed_name *names,
                            size_t count, struct jitscope_stored_name **stored_out);

/* The same for names with a likely hash, which saves computing it for those that are there. */
int jitscope_name_store_add_hinted(struct jitscope_name_store *store,
                                   const struct jitscope_hashed_name *names, size_t count,
                                   struct jitscope_stored_name **stored_out);

/* Returns the profile's name with this hash, or NULL. No thread may be adding. */
const char *jitscope_name_store_text_of(const struct jitscope_name_store *store, uint64_t hash);

#endif
