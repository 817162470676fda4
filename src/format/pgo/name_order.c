/* Mangled names share long prefixes, which a comparison would read again at every step, from all over memory.
 * This is a radix sort on eight bytes at a time, kept beside each pointer. */
#include "format/pgo/name_order.h"

#include "base/array.h"
#include "base/prefetch.h"

enum { FEW_NAMES = 24, DEEPEST_KEY = 256, BYTE_BITS = 8, BYTE_VALUES = 256, KEY_BITS = 64 };

struct sorter {
    struct jitscope_ranked_name *names, *spare;
    const size_t *cuts; /* NULL to sort fully */
    size_t cut_count;
};

int jitscope_names_compare(const char *a, size_t a_size, const char *b, size_t b_size) {
    int order = memcmp(a, b, JITSCOPE_MIN(a_size, b_size));
    return order ? JITSCOPE_COMPARE(order, 0) : JITSCOPE_COMPARE(a_size, b_size);
}

static int by_text(const void *left, const void *right) {
    const struct jitscope_profdata_entry *a = ((const struct jitscope_ranked_name *)left)->entry;
    const struct jitscope_profdata_entry *b = ((const struct jitscope_ranked_name *)right)->entry;
    return jitscope_names_compare(a->name, a->name_size, b->name, b->name_size);
}

static uint64_t key_at(const struct jitscope_profdata_entry *entry, size_t depth) {
    uint64_t key = 0;
    if (depth + sizeof key <= entry->name_size)
        memcpy(&key, entry->name + depth, sizeof key);
    else if (depth < entry->name_size)
        memcpy(&key, entry->name + depth, entry->name_size - depth);
    return __builtin_bswap64(key);
}

static bool needs_sorting(const struct sorter *sorter, const struct jitscope_ranked_name *names,
                          size_t count) {
    size_t start = names - sorter->names;
    for (size_t i = 0; count > 1 && i < sorter->cut_count; i++)
        if (start < sorter->cuts[i] && sorter->cuts[i] < start + count)
            return true;
    return count > 1 && !sorter->cuts;
}

static void sort_few(struct jitscope_ranked_name *names, size_t count) {
    for (size_t i = 1; i < count; i++) {
        struct jitscope_ranked_name name = names[i];
        size_t at = i;
        for (; at > 0 && names[at - 1].key > name.key; at--)
            names[at] = names[at - 1];
        names[at] = name;
    }
}

/* Moves each name into the bucket of one byte of its key, and gives where each bucket ends. */
static void distribute(struct jitscope_ranked_name *names, struct jitscope_ranked_name *spare, size_t count,
                       unsigned shift, uint32_t ends[BYTE_VALUES]) {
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

static void sort_from(const struct sorter *sorter, struct jitscope_ranked_name *names, size_t count,
                      size_t depth);

static void sort_few_from(const struct sorter *sorter, struct jitscope_ranked_name *names, size_t count,
                          size_t depth) {
    sort_few(names, count);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && names[end].key == names[start].key)
            end++;
        if (needs_sorting(sorter, names + start, end - start))
            sort_from(sorter, names + start, end - start, depth + sizeof names->key);
    }
}

/* The keys are the names' bytes from `depth` on. */
static void sort_by_key(const struct sorter *sorter, struct jitscope_ranked_name *names, size_t count,
                        size_t depth) {
    if (count <= FEW_NAMES) {
        sort_few_from(sorter, names, count, depth);
        return;
    }
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing |= names[i].key ^ names[0].key;
    if (!differing) {
        sort_from(sorter, names, count, depth + sizeof names->key);
        return;
    }
    uint32_t ends[BYTE_VALUES] = {0};
    distribute(names, sorter->spare, count,
               (KEY_BITS - 1 - __builtin_clzll(differing)) / BYTE_BITS * BYTE_BITS, ends);
    for (size_t bucket = 0, start = 0; start < count; start = ends[bucket++])
        if (needs_sorting(sorter, names + start, ends[bucket] - start))
            sort_by_key(sorter, names + start, ends[bucket] - start, depth);
}

/* The names agree in their first `depth` bytes. */
static void sort_from(const struct sorter *sorter, struct jitscope_ranked_name *names, size_t count,
                      size_t depth) {
    if (depth >= DEEPEST_KEY) {
        qsort(names, count, sizeof *names, by_text);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if (i + 4 * JITSCOPE_PREFETCH_DISTANCE < count) {
            __builtin_prefetch(&names[i + 4 * JITSCOPE_PREFETCH_DISTANCE].entry->name);
            __builtin_prefetch(names[i + 2 * JITSCOPE_PREFETCH_DISTANCE].entry->name + depth);
        }
        names[i].key = key_at(names[i].entry, depth);
    }
    sort_by_key(sorter, names, count, depth);
}

struct jitscope_ranked_name *jitscope_names_partition(const struct jitscope_profdata_entry *entries,
                                                      size_t count, const size_t *cuts, size_t cut_count) {
    struct jitscope_ranked_name *names = count <= UINT32_MAX ? malloc((2 * count + 1) * sizeof *names) : NULL;
    if (!names)
        return NULL;
    for (size_t i = 0; i < count; i++)
        names[i].entry = &entries[i];
    sort_from(&(struct sorter){names, names + count, cuts, cut_count}, names, count, 0);
    return names;
}

struct jitscope_ranked_name *jitscope_names_sort(const struct jitscope_profdata_entry *entries,
                                                 size_t count) {
    return jitscope_names_partition(entries, count, NULL, 0);
}
