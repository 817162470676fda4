#include "object/interval.h"

#include "base/array.h"

/* How far to look back for an item that encloses the nearest ones. */
enum { MAX_ENCLOSED = 16 };

static const struct jitscope_interval *span_at(const void *items, size_t item_size, size_t index) {
    return (const void *)((const char *)items + index * item_size);
}

int jitscope_interval_compare(const void *left, const void *right) {
    const struct jitscope_interval *a = left, *b = right;
    return JITSCOPE_COMPARE(a->start, b->start);
}

size_t jitscope_intervals_rank(const void *items, size_t count, size_t item_size, uint64_t address) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (span_at(items, item_size, middle)->start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void *jitscope_intervals_find(const void *items, size_t count, size_t item_size, uint64_t address) {
    size_t rank = jitscope_intervals_rank(items, count, item_size, address);
    for (size_t back = 1; back <= JITSCOPE_MIN(rank, MAX_ENCLOSED); back++) {
        const struct jitscope_interval *span = span_at(items, item_size, rank - back);
        if (jitscope_interval_holds(*span, address))
            return (void *)span;
    }
    return NULL;
}
