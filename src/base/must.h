/* Allocation that ends the process when memory runs out.
 *
 * Only for the layers that run in our own programs: pgo/sample/, profiler/ and cli/. Code that can run inside
 * a user's process returns -ENOMEM instead.
 */
#ifndef JITSCOPE_BASE_MUST_H
#define JITSCOPE_BASE_MUST_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/array.h"

_Noreturn void jitscope_must_give_up(void);

/* Has the thread that gives up call this, which may end the process in its own way. Set it before any thread
 * starts. */
void jitscope_must_set_last_resort(void (*function)(void));

__attribute__((returns_nonnull)) static inline void *jitscope_must_check(void *memory) {
    if (!memory)
        jitscope_must_give_up();
    return memory;
}

/* Passes on the result of an allocation. */
#define jitscope_must_have(memory) jitscope_must_check((void *)(memory))

/* For a call whose only failure is -ENOMEM. */
static inline void jitscope_must_succeed(int result) {
    if (result < 0)
        jitscope_must_give_up();
}

/* Passes on a number that is 0 only when memory has run out. */
static inline uint32_t jitscope_must_have_number(uint32_t number) {
    if (!number)
        jitscope_must_give_up();
    return number;
}

/* Zeroed memory for `count` items. */
__attribute__((returns_nonnull)) void *jitscope_must_allocate(size_t count, size_t item_size);

/* A copy of `count` items, to be freed; NULL for none. */
void *jitscope_must_copy(const void *items, size_t count, size_t item_size);

/* A new string, to be freed. */
__attribute__((format(printf, 1, 2), returns_nonnull)) char *jitscope_must_format(const char *format, ...);
__attribute__((format(printf, 1, 0), returns_nonnull)) char *jitscope_must_vformat(const char *format,
                                                                                   va_list arguments);

/* Appends a value to a JITSCOPE_ARRAY. The value may be a compound literal, and may read the array. */
#define JITSCOPE_MUST_APPEND(array, ...)                                                                     \
    do {                                                                                                     \
        jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(array, (array)->count + 1));                            \
        (array)->items[(array)->count] = (__VA_ARGS__);                                                      \
        (array)->count++;                                                                                    \
    } while (0)

#endif
