/* qsort for arrays that are nearly always short. Once it is inlined, so is the comparison. */
#ifndef JITSCOPE_BASE_SORT_FEW_H
#define JITSCOPE_BASE_SORT_FEW_H

#include <stdlib.h>
#include <string.h>

__attribute__((always_inline)) static inline void
jitscope_sort_few(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *)) {
    enum { MOST_INSERTED = 16, LARGEST_ITEM = 32 };
    if (count > MOST_INSERTED || item_size > LARGEST_ITEM) {
        qsort(items, count, item_size, compare);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        char *item = (char *)items + i * item_size, held[LARGEST_ITEM];
        for (; item != items && compare(item - item_size, item) > 0; item -= item_size) {
            memcpy(held, item, item_size);
            memcpy(item, item - item_size, item_size);
            memcpy(item - item_size, held, item_size);
        }
    }
}

#endif
