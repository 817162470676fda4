#include "pgo/profile/sites.h"

#include <errno.h>

#include "base/array.h"
#include "base/sort_few.h"

/* Most sites have few values, which are found at once. The others' new entries wait for the array to fill. */
enum { SEARCHED_ENTRIES = 24 };

/* Unknown targets all have the value 0. Adding them into one could outrank a named target and stop its
 * promotion, so they stay apart, and are paired off between inputs by their rank. */
struct jitscope_site_entry {
    uint64_t value, count;
    uint32_t rank;
    uint32_t order; /* its position in the input */
};

static int by_identity(const void *left, const void *right) {
    const struct jitscope_site_entry *a = left, *b = right;
    return a->value != b->value ? JITSCOPE_COMPARE(a->value, b->value) : JITSCOPE_COMPARE(a->rank, b->rank);
}

static int by_count_then_identity(const void *left, const void *right) {
    const struct jitscope_site_entry *a = left, *b = right;
    return a->count != b->count ? JITSCOPE_COMPARE(b->count, a->count) : by_identity(a, b);
}

static int by_count_then_order(const void *left, const void *right) {
    const struct jitscope_site_entry *a = left, *b = right;
    return a->count != b->count ? JITSCOPE_COMPARE(b->count, a->count) : JITSCOPE_COMPARE(a->order, b->order);
}

static void absorb(struct jitscope_site_entry *entry, const struct jitscope_site_entry *other) {
    entry->count = jitscope_saturating_add(entry->count, other->count);
    entry->order = JITSCOPE_MIN(entry->order, other->order);
}

static void combine(struct jitscope_site_sum *sum) {
    if (sum->count < 2)
        return;
    jitscope_sort_few(sum->entries, sum->count, sizeof *sum->entries, by_identity);
    struct jitscope_site_entry *last = sum->entries;
    for (size_t i = 1; i < sum->count; i++) {
        if (by_identity(last, &sum->entries[i]) == 0)
            absorb(last, &sum->entries[i]);
        else
            *++last = sum->entries[i];
    }
    sum->count = last - sum->entries + 1;
}

static int grow(struct jitscope_site_sum *sum, size_t extra, struct jitscope_arena *arena) {
    combine(sum);
    /* At least half stays free, so that combining costs a constant for each entry added. */
    size_t needed = sum->count + extra;
    if (needed <= sum->capacity / 2)
        return 0;
    size_t capacity = sum->count ? 2 * JITSCOPE_MAX(needed, sum->capacity) : needed;
    struct jitscope_site_entry *entries =
        capacity <= UINT32_MAX ? jitscope_arena_allocate(arena, capacity, sizeof *entries) : NULL;
    if (!entries)
        return -ENOMEM;
    if (sum->count)
        memcpy(entries, sum->entries, sum->count * sizeof *entries);
    sum->entries = entries;
    sum->capacity = capacity;
    return 0;
}

static inline int make_room(struct jitscope_site_sum *sum, size_t extra, struct jitscope_arena *arena) {
    return sum->count + extra <= sum->capacity ? 0 : grow(sum, extra, arena);
}

/* There is room for it. */
static inline void add_entry(struct jitscope_site_sum *sum, struct jitscope_site_entry added) {
    struct jitscope_site_entry *entry = sum->entries,
                               *end = entry + JITSCOPE_MIN(sum->count, SEARCHED_ENTRIES);
    while (entry < end && (entry->value != added.value || entry->rank != added.rank))
        entry++;
    if (entry < end)
        absorb(entry, &added);
    else
        sum->entries[sum->count++] = added;
}

int jitscope_site_sum_add(struct jitscope_site_sum *sum, unsigned kind, const void *values, size_t count,
                          uint64_t weight, struct jitscope_arena *arena) {
    if (make_room(sum, count, arena) < 0)
        return -ENOMEM;
    /* Unknown targets wait to be ranked at the far end of the room. */
    struct jitscope_site_entry *end = sum->entries + sum->count + count, *unknown = end;
    for (uint32_t i = 0; i < count; i++) {
        struct jitscope_profile_value value;
        memcpy(&value, (const char *)values + i * sizeof value, sizeof value);
        struct jitscope_site_entry added = {value.value, jitscope_saturating_multiply(value.count, weight),
                                            .order = i};
        if (added.value || kind == JITSCOPE_PROFILE_MEMOP_SIZES)
            add_entry(sum, added);
        else
            *--unknown = added;
    }
    jitscope_sort_few(unknown, end - unknown, sizeof *unknown, by_count_then_order);
    for (uint32_t rank = 0; unknown < end; unknown++) {
        unknown->rank = rank++;
        add_entry(sum, *unknown);
    }
    return 0;
}

int jitscope_site_sum_absorb(struct jitscope_site_sum *sum, const struct jitscope_site_sum *other,
                             struct jitscope_arena *arena) {
    if (make_room(sum, other->count, arena) < 0)
        return -ENOMEM;
    for (size_t i = 0; i < other->count; i++)
        sum->entries[sum->count++] = other->entries[i];
    return 0;
}

/* Adds what was cut to the unknown value, for which the last one makes way if need be. */
static void keep_total(struct jitscope_profile_value *values, size_t count, uint64_t unknown, uint64_t cut) {
    size_t at = 0;
    while (at < count - 1 && values[at].value != unknown)
        at++;
    struct jitscope_profile_value rest = {unknown, jitscope_saturating_add(values[at].count, cut)};
    for (; at > 0 && values[at - 1].count < rest.count; at--)
        values[at] = values[at - 1];
    values[at] = rest;
}

int jitscope_site_sum_read(struct jitscope_site_sum *sum, unsigned kind, bool keep_order,
                           struct jitscope_arena *arena, struct jitscope_profile_site *site_out) {
    combine(sum);
    size_t count = JITSCOPE_MIN(sum->count, JITSCOPE_PROFRAW_MAX_SITE_VALUES);
    struct jitscope_profile_value *values = jitscope_arena_allocate(arena, count, sizeof *values);
    if (!values)
        return -ENOMEM;
    if (keep_order)
        jitscope_sort_few(sum->entries, sum->count, sizeof *sum->entries, by_count_then_order);
    else
        jitscope_sort_few(sum->entries, sum->count, sizeof *sum->entries, by_count_then_identity);
    for (size_t i = 0; i < count; i++)
        values[i] = (struct jitscope_profile_value){sum->entries[i].value, sum->entries[i].count};
    uint64_t cut = 0;
    for (size_t i = count; i < sum->count; i++)
        cut = jitscope_saturating_add(cut, sum->entries[i].count);
    if (cut)
        keep_total(values, count, kind == JITSCOPE_PROFILE_MEMOP_SIZES ? JITSCOPE_PROFRAW_OTHER_SIZES : 0,
                   cut);
    *site_out = (struct jitscope_profile_site){values, count};
    return 0;
}
