/* Mangled names share long prefixes, which a comparison would read again at every step, from all over memory.
 * This is a radix sort on eight bytes at a time, kept beside each pointer. */
#include "pgo/profile/name_order.h"

enum { FEW_NAMES = 24, DEEPEST_KEY = 256, BYTE_BITS = 8, BYTE_VALUES = 256, KEY_BITS = 64 };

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

static void sort_few(struct jitscope_keyed_name *names, size_t count) {
    for (size_t i = 1; i < count; i++) {
        struct jitscope_keyed_name name = names[i];
        size_t at = i;
        for (; at > 0 && names[at - 1].key > name.key; at--)
            names[at] = names[at - 1];
        names[at] = name;
    }
}

/* Moves each name into the bucket of one byte of its key, and gives where each bucket ends. */
static void distribute(struct jitscope_keyed_name *names, struct jitscope_keyed_name *spare, size_t count,
                       unsigned shift, size_t ends[BYTE_VALUES]) {
    for (size_t i = 0; i < count; i++) {
        spare[i] = names[i];
        ends[(uint8_t)(names[i].key >> shift)]++;
    }
    for (size_t bucket = 0, start = 0; bucket < BYTE_VALUES; bucket++) {
        size_t size = ends[bucket];
        ends[bucket] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        names[ends[(uint8_t)(spare[i].key >> shift)]++] = spare[i];
}

static void sort_by_key(struct jitscope_keyed_name *names, struct jitscope_keyed_name *spare, size_t count) {
    if (count <= FEW_NAMES) {
        sort_few(names, count);
        return;
    }
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing |= names[i].key ^ names[0].key;
    if (!differing)
        return;
    size_t ends[BYTE_VALUES] = {0};
    distribute(names, spare, count, (KEY_BITS - 1 - __builtin_clzll(differing)) / BYTE_BITS * BYTE_BITS,
               ends);
    for (size_t bucket = 0, start = 0; start < count; start = ends[bucket++])
        if (ends[bucket] - start > 1)
            sort_by_key(names + start, spare, ends[bucket] - start);
}

/* The names agree in their first `depth` bytes. */
static void sort_from(struct jitscope_keyed_name *names, struct jitscope_keyed_name *spare, size_t count,
                      size_t depth) {
    if (depth >= DEEPEST_KEY) {
        qsort(names, count, sizeof *names, by_text);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if (i + 2 * JITSCOPE_PREFETCH_DISTANCE < count) {
            const struct jitscope_stored_name *soon = names[i + 2 * JITSCOPE_PREFETCH_DISTANCE].name;
            __builtin_prefetch(&soon->size);
            __builtin_prefetch(soon->text + depth);
        }
        names[i].key = key_at(names[i].name, depth);
    }
    sort_by_key(names, spare, count);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && names[end].key == names[start].key)
            end++;
        if (end - start > 1)
            sort_from(names + start, spare, end - start, depth + sizeof names->key);
    }
}

void jitscope_names_sort(struct jitscope_keyed_name *names, size_t count) {
    sort_from(names, names + count, count, 0);
}
