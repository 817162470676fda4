/* Finds the items of the caller's own array by a hash of their contents. Zero it to start.
 *
 * It holds no keys, so it takes half the memory of a table, and the caller compares each candidate:
 *
 *     for (slot = jitscope_hash_index_first(index, hash); slot->number; slot = ..._next(index, slot))
 *
 * A search that finds nothing ends at the free slot in which the item belongs. */
#ifndef JITSCOPE_BASE_HASH_INDEX_H
#define JITSCOPE_BASE_HASH_INDEX_H

#include <stddef.h>
#include <stdint.h>

struct jitscope_hash_slot {
    uint32_t hash;
    uint32_t number; /* of the item, from 1; 0 marks a free slot */
};

struct jitscope_hash_index {
    struct jitscope_hash_slot *slots;
    size_t capacity;
    size_t count;
};

void jitscope_hash_index_free(struct jitscope_hash_index *index);

/* These make room for `count` items in all, or for one more, which moves the slots. They return 0 or -ENOMEM.
 */
int jitscope_hash_index_reserve(struct jitscope_hash_index *index, size_t count);

static inline size_t jitscope_hash_index_room(const struct jitscope_hash_index *index) {
    return index->capacity / 4 * 3;
}

static inline int jitscope_hash_index_make_room(struct jitscope_hash_index *index) {
    return index->count < jitscope_hash_index_room(index)
               ? 0
               : jitscope_hash_index_reserve(index, index->count + 1);
}

/* Where a search starts, for a caller that fetches it ahead. */
static inline const struct jitscope_hash_slot *
jitscope_hash_index_home(const struct jitscope_hash_index *index, uint32_t hash) {
    return &index->slots[hash & (index->capacity - 1)];
}

static inline struct jitscope_hash_slot *jitscope_hash_index_scan(const struct jitscope_hash_index *index,
                                                                  size_t position, uint32_t hash) {
    for (;; position++) {
        struct jitscope_hash_slot *slot = &index->slots[position & (index->capacity - 1)];
        if (!slot->number || slot->hash == hash)
            return slot;
    }
}

/* Room must have been made at least once. */
static inline struct jitscope_hash_slot *jitscope_hash_index_first(const struct jitscope_hash_index *index,
                                                                   uint32_t hash) {
    return jitscope_hash_index_scan(index, hash, hash);
}

static inline struct jitscope_hash_slot *jitscope_hash_index_next(const struct jitscope_hash_index *index,
                                                                  const struct jitscope_hash_slot *slot) {
    return jitscope_hash_index_scan(index, (size_t)(slot - index->slots) + 1, slot->hash);
}

/* Adds or replaces the item in the slot at which a search for `hash` ended. */
static inline void jitscope_hash_index_fill(struct jitscope_hash_index *index,
                                            struct jitscope_hash_slot *slot, uint32_t hash, uint32_t number) {
    index->count += !slot->number;
    *slot = (struct jitscope_hash_slot){hash, number};
}

#endif
