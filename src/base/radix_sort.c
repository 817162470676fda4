#include "base/radix_sort.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

static void sort_by_digit(const struct jitscope_sort_item *items, size_t count, unsigned shift,
                          struct jitscope_sort_item *sorted) {
    size_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(items[i].key >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        sorted[starts[(items[i].key >> shift) % DIGITS]++] = items[i];
}

int jitscope_radix_sort(struct jitscope_sort_item *items, size_t count) {
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing |= items[i].key ^ items[0].key;
    if (!differing)
        return 0;
    struct jitscope_sort_item *spare = malloc(count * sizeof *spare), *from = items, *to = spare;
    if (!spare)
        return -ENOMEM;
    /* Bits that are the same in all keys need no pass. */
    while (differing) {
        unsigned shift = (unsigned)__builtin_ctzll(differing);
        differing &= ~((uint64_t)(DIGITS - 1) << shift);
        sort_by_digit(from, count, shift, to);
        from = to;
        to = from == items ? spare : items;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
    free(spare);
    return 0;
}
