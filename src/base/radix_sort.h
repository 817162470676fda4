/* Sorts many items by a number, several times as fast as qsort. */
#ifndef JITSCOPE_BASE_RADIX_SORT_H
#define JITSCOPE_BASE_RADIX_SORT_H

#include <stddef.h>
#include <stdint.h>

struct jitscope_sort_item {
    uint64_t key;
    uint32_t index; /* in the caller's own array */
};

/* By rising key. Items with equal keys keep their order. Returns 0 or -ENOMEM. */
int jitscope_radix_sort(struct jitscope_sort_item *items, size_t count);

#endif
