#include "base/array.h"

#include <errno.h>
#include <string.h>

int jitscope_array_reserve(void *items, size_t *capacity, size_t needed, size_t item_size) {
    if (needed <= *capacity)
        return 0;
    size_t grown = *capacity + *capacity / 2 + 8;
    grown = JITSCOPE_MAX(grown, needed);
    size_t bytes;
    if (__builtin_mul_overflow(grown, item_size, &bytes))
        return -ENOMEM;
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = realloc(memory, bytes);
    if (!memory)
        return -ENOMEM;
    memcpy(items, &memory, sizeof memory);
    *capacity = grown;
    return 0;
}
