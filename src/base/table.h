/* A hash table from 64-bit keys to 64-bit values: numbers, indexes or pointers. Zero it to start. */
#ifndef JITSCOPE_BASE_TABLE_H
#define JITSCOPE_BASE_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct jitscope_table_entry {
    uint64_t key;
    uint64_t value; /* 0 marks a free slot, so 0 cannot be stored; walk `entries` to visit all */
};

struct jitscope_table {
    struct jitscope_table_entry *entries;
    size_t capacity;
    size_t count;
};

void jitscope_table_free(struct jitscope_table *table);

/* Returns the key's value, or 0. */
uint64_t jitscope_table_get(const struct jitscope_table *table, uint64_t key);

/* Adds or replaces a value, which is not 0. Returns 0 or -ENOMEM. */
int jitscope_table_put(struct jitscope_table *table, uint64_t key, uint64_t value);

/* Returns the value that the key had, or 0. */
uint64_t jitscope_table_remove(struct jitscope_table *table, uint64_t key);

static inline void *jitscope_table_get_pointer(const struct jitscope_table *table, uint64_t key) {
    return (void *)(uintptr_t)jitscope_table_get(table, key);
}

/* The key for two 32-bit numbers. */
static inline uint64_t jitscope_table_pair(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}

static inline uint64_t jitscope_hash_u64(uint64_t value) {
    value = (value ^ value >> 32) * 0x9e3779b97f4a7c15U;
    value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9U;
    return value ^ value >> 32;
}

/* Not stable between releases: never store it. */
uint64_t jitscope_hash_bytes(const void *bytes, size_t size);

static inline uint64_t jitscope_hash_text(const char *text) {
    return jitscope_hash_bytes(text, strlen(text));
}

#endif
