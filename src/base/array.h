/* Growing arrays of any type. Zero one to start, and free its `items`. */
#ifndef JITSCOPE_BASE_ARRAY_H
#define JITSCOPE_BASE_ARRAY_H

#include <stddef.h>
#include <stdlib.h>

#define JITSCOPE_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define JITSCOPE_MIN(a, b) ((a) < (b) ? (a) : (b))
#define JITSCOPE_MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for comparison functions. */
#define JITSCOPE_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define JITSCOPE_ARRAY(type)                                                                                 \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count;                                                                                        \
        size_t capacity;                                                                                     \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* Makes room for `needed` items in all. `items` is the address of the array's pointer. Returns 0 or -ENOMEM.
 */
int jitscope_array_reserve(void *items, size_t *capacity, size_t needed, size_t item_size);

#define JITSCOPE_ARRAY_RESERVE(array, needed)                                                                \
    ((needed) <= (array)->capacity                                                                           \
         ? 0                                                                                                 \
         : jitscope_array_reserve(&(array)->items, &(array)->capacity, (needed), sizeof *(array)->items))

/* Adds an item for the caller to fill in. Yields its address, or NULL when memory runs out. */
#define JITSCOPE_ARRAY_PUSH(array)                                                                           \
    (JITSCOPE_ARRAY_RESERVE(array, (array)->count + 1) < 0 ? NULL : &(array)->items[(array)->count++])

/* Has the processor fetch a small item that will soon be read. It may lie across two lines of the cache. */
#define JITSCOPE_FETCH_AHEAD(item)                                                                           \
    (__builtin_prefetch(item), __builtin_prefetch((const char *)((item) + 1) - 1))

/* qsort, which may not be given the NULL of an empty array. */
#define JITSCOPE_ARRAY_SORT(array, compare)                                                                  \
    ((array)->count ? qsort((array)->items, (array)->count, sizeof *(array)->items, (compare)) : (void)0)

#endif
