#include "base/table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/pages.h"

void jitscope_table_free(struct jitscope_table *table) {
    free(table->entries);
    *table = (struct jitscope_table){0};
}

static struct jitscope_table_entry *slot_for(const struct jitscope_table *table, uint64_t key) {
    size_t mask = table->capacity - 1;
    size_t index = jitscope_hash_u64(key) & mask;
    while (table->entries[index].value && table->entries[index].key != key)
        index = (index + 1) & mask;
    return &table->entries[index];
}

uint64_t jitscope_table_get(const struct jitscope_table *table, uint64_t key) {
    return table->count ? slot_for(table, key)->value : 0;
}

static size_t room_in(size_t capacity) {
    return capacity / 4 * 3;
}

static int grow(struct jitscope_table *table) {
    struct jitscope_table grown = {.capacity = table->capacity ? 2 * table->capacity : 16,
                                   .count = table->count};
    grown.entries = calloc(grown.capacity, sizeof *grown.entries);
    if (!grown.entries)
        return -ENOMEM;
    jitscope_pages_prefer_huge(grown.entries, grown.capacity * sizeof *grown.entries);
    for (size_t i = 0; i < table->capacity; i++)
        if (table->entries[i].value)
            *slot_for(&grown, table->entries[i].key) = table->entries[i];
    free(table->entries);
    *table = grown;
    return 0;
}

int jitscope_table_put(struct jitscope_table *table, uint64_t key, uint64_t value) {
    if (table->count >= room_in(table->capacity) && !jitscope_table_get(table, key) && grow(table) < 0)
        return -ENOMEM;
    struct jitscope_table_entry *slot = slot_for(table, key);
    table->count += !slot->value;
    *slot = (struct jitscope_table_entry){key, value};
    return 0;
}

uint64_t jitscope_table_remove(struct jitscope_table *table, uint64_t key) {
    uint64_t value = jitscope_table_get(table, key);
    if (!value)
        return 0;
    /* Later entries of the same run move back into the hole, so that probing needs no tombstones. */
    size_t mask = table->capacity - 1;
    size_t hole = (size_t)(slot_for(table, key) - table->entries);
    for (size_t next = (hole + 1) & mask; table->entries[next].value; next = (next + 1) & mask) {
        size_t home = jitscope_hash_u64(table->entries[next].key) & mask;
        if (((next - home) & mask) >= ((next - hole) & mask)) {
            table->entries[hole] = table->entries[next];
            hole = next;
        }
    }
    table->entries[hole].value = 0;
    table->count--;
    return value;
}

uint64_t jitscope_hash_bytes(const void *bytes, size_t size) {
    const uint8_t *next = bytes;
    uint64_t hash = size;
    for (; size >= sizeof hash; size -= sizeof hash, next += sizeof hash) {
        uint64_t word;
        memcpy(&word, next, sizeof word);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 29;
    }
    uint64_t tail = 0;
    while (size--)
        tail = tail << 8 | *next++;
    return jitscope_hash_u64(hash ^ tail);
}
