/* Sorted arrays of things that cover addresses. Each item begins with its span. */
#ifndef JITSCOPE_OBJECT_INTERVAL_H
#define JITSCOPE_OBJECT_INTERVAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct jitscope_interval {
    uint64_t start;
    uint64_t size;
};

static inline bool jitscope_interval_holds(struct jitscope_interval span, uint64_t address) {
    return address - span.start < span.size;
}

static inline uint64_t jitscope_interval_end(struct jitscope_interval span) {
    return span.start + span.size;
}

/* For qsort. */
int jitscope_interval_compare(const void *left, const void *right);

/* How many items start at or before an address. */
size_t jitscope_intervals_rank(const void *items, size_t count, size_t item_size, uint64_t address);

/* The item that holds an address, or NULL. Of a few nested items, the innermost. */
void *jitscope_intervals_find(const void *items, size_t count, size_t item_size, uint64_t address);

#define JITSCOPE_INTERVALS_RANK(array, address)                                                              \
    jitscope_intervals_rank((array)->items, (array)->count, sizeof *(array)->items, (address))
#define JITSCOPE_INTERVALS_FIND(array, address)                                                              \
    jitscope_intervals_find((array)->items, (array)->count, sizeof *(array)->items, (address))

#endif
