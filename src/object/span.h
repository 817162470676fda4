/* Sorted arrays of things that cover addresses. Each item begins with its span. */
#ifndef JITSCOPE_OBJECT_SPAN_H
#define JITSCOPE_OBJECT_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct jitscope_span {
    uint64_t start;
    uint64_t size;
};

static inline bool jitscope_span_holds(struct jitscope_span span, uint64_t address) {
    return address - span.start < span.size;
}

static inline uint64_t jitscope_span_end(struct jitscope_span span) {
    return span.start + span.size;
}

/* For qsort. */
int jitscope_span_compare(const void *left, const void *right);

/* How many items start at or before an address. */
size_t jitscope_spans_rank(const void *items, size_t count, size_t item_size, uint64_t address);

/* The item that holds an address, or NULL. Of a few nested items, the innermost. */
void *jitscope_spans_find(const void *items, size_t count, size_t item_size, uint64_t address);

#define JITSCOPE_SPANS_RANK(array, address)                                                                  \
    jitscope_spans_rank((array)->items, (array)->count, sizeof *(array)->items, (address))
#define JITSCOPE_SPANS_FIND(array, address)                                                                  \
    jitscope_spans_find((array)->items, (array)->count, sizeof *(array)->items, (address))

#endif
