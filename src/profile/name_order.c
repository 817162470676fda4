/* Mangled names share long prefixes, which a plain comparison would read again at every step, from all over
 * memory. This sorts by eight bytes at a time, kept beside each pointer. */
#include "profile/state.h"

enum { FEW_NAMES = 4, DEEPEST_KEY = 512 };

static int by_key(const void *left, const void *right) {
    const struct jitscope_keyed_name *a = left, *b = right;
    return JITSCOPE_COMPARE(a->key, b->key);
}

static int by_text(const void *left, const void *right) {
    const struct jitscope_stored_name *a = ((const struct jitscope_keyed_name *)left)->name;
    const struct jitscope_stored_name *b = ((const struct jitscope_keyed_name *)right)->name;
    int order = memcmp(a->text, b->text, JITSCOPE_MIN(a->size, b->size));
    return order ? order : JITSCOPE_COMPARE(a->size, b->size);
}

static uint64_t key_at(const struct jitscope_stored_name *name, size_t depth) {
    uint64_t key = 0;
    if (depth + sizeof key <= name->size)
        memcpy(&key, name->text + depth, sizeof key);
    else if (depth < name->size)
        memcpy(&key, name->text + depth, name->size - depth);
    return __builtin_bswap64(key);
}

/* The names agree in their first `depth` bytes. */
static void sort_from(struct jitscope_keyed_name *names, size_t count, size_t depth) {
    if (count <= FEW_NAMES || depth >= DEEPEST_KEY) {
        qsort(names, count, sizeof *names, by_text);
        return;
    }
    bool differ = false;
    for (size_t i = 0; i < count; i++) {
        if (i + JITSCOPE_PREFETCH_DISTANCE < count)
            __builtin_prefetch(&names[i + JITSCOPE_PREFETCH_DISTANCE].name->size);
        names[i].key = key_at(names[i].name, depth);
        differ |= names[i].key != names[0].key;
    }
    if (differ)
        qsort(names, count, sizeof *names, by_key);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && names[end].key == names[start].key)
            end++;
        if (end - start > 1)
            sort_from(names + start, end - start, depth + sizeof names->key);
    }
}

void jitscope_names_sort(struct jitscope_keyed_name *names, size_t count) {
    sort_from(names, count, 0);
}
