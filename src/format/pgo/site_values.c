#include "format/pgo/site_values.h"

#include <errno.h>

#include "base/array.h"
#include "format/pgo/profrecord.h"

void jitscope_site_values_add(struct jitscope_site_values *site_values, uint64_t site, uint64_t value,
                              uint64_t count) {
    if (!count)
        return;
    struct jitscope_site_value *entry = JITSCOPE_ARRAY_PUSH(site_values);
    if (entry)
        *entry = (struct jitscope_site_value){site, value, count};
    else
        site_values->failed = true;
}

void jitscope_site_values_add_raw(void *site_values, uint64_t site, const struct jitscope_raw_value *values,
                                  unsigned count) {
    for (unsigned i = 0; i < count; i++)
        jitscope_site_values_add(site_values, site, jitscope_raw_value_decode(site, values[i].value),
                                 values[i].count);
}

static int by_site(const void *left, const void *right) {
    const struct jitscope_site_value *a = left, *b = right;
    return JITSCOPE_COMPARE(a->site, b->site);
}

static int by_value(const void *left, const void *right) {
    const struct jitscope_site_value *a = left, *b = right;
    return JITSCOPE_COMPARE(a->value, b->value);
}

static int by_falling_count(const void *left, const void *right) {
    const struct jitscope_site_value *a = left, *b = right;
    if (a->count == b->count || a->value == JITSCOPE_OTHER_VALUES || b->value == JITSCOPE_OTHER_VALUES)
        return by_value(a, b);
    return JITSCOPE_COMPARE(b->count, a->count);
}

/* Most sites have a value or two, and a short process has many sites to sort. */
enum { FEW_VALUES = 32 };

__attribute__((always_inline)) static inline void sort(struct jitscope_site_value *items, size_t count,
                                                       int (*compare)(const void *, const void *)) {
    if (count > FEW_VALUES) {
        qsort(items, count, sizeof *items, compare);
        return;
    }
    for (size_t next = 1; next < count; next++) {
        struct jitscope_site_value item = items[next];
        size_t place = next;
        for (; place && compare(&items[place - 1], &item) > 0; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

/* A radix sort, by one byte of the site's number. */
static void distribute(const struct jitscope_site_value *from, size_t count, unsigned shift,
                       struct jitscope_site_value *to) {
    uint32_t places[UINT8_MAX + 2] = {0};
    for (size_t i = 0; i < count; i++)
        places[(uint8_t)(from[i].site >> shift) + 1]++;
    for (size_t digit = 1; digit <= UINT8_MAX; digit++)
        places[digit] += places[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[places[(uint8_t)(from[i].site >> shift)]++] = from[i];
}

static void sort_by_site(struct jitscope_site_values *site_values) {
    size_t count = site_values->count;
    uint64_t differing = 0;
    bool is_sorted = true;
    for (size_t i = 1; i < count; i++) {
        differing |= site_values->items[i].site ^ site_values->items[0].site;
        is_sorted &= site_values->items[i].site >= site_values->items[i - 1].site;
    }
    if (is_sorted)
        return;
    struct jitscope_site_value *other =
        count > FEW_VALUES && count <= UINT32_MAX ? malloc(count * sizeof *other) : NULL;
    if (!other) {
        sort(site_values->items, count, by_site);
        return;
    }
    while (differing) {
        unsigned shift = __builtin_ctzll(differing);
        differing &= ~((uint64_t)UINT8_MAX << shift);
        struct jitscope_site_value *from = site_values->items;
        distribute(from, count, shift, other);
        site_values->items = other;
        other = from;
    }
    site_values->capacity = count;
    free(other);
}

/* Moves one site's values to `target`, which is not after them. Returns how many are left. */
static size_t combine_site(struct jitscope_site_value *items, size_t count,
                           struct jitscope_site_value *target) {
    sort(items, count, by_value);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept && target[kept - 1].value == items[i].value)
            target[kept - 1].count = jitscope_saturating_add(target[kept - 1].count, items[i].count);
        else
            target[kept++] = items[i];
    }
    sort(target, kept, by_falling_count);
    return kept;
}

void jitscope_site_values_combine(struct jitscope_site_values *site_values) {
    sort_by_site(site_values);
    struct jitscope_site_value *items = site_values->items;
    size_t kept = 0;
    for (size_t start = 0, end = 0; start < site_values->count; start = end) {
        while (end < site_values->count && items[end].site == items[start].site)
            end++;
        kept += combine_site(items + start, end - start, items + kept);
    }
    site_values->count = kept;
}

int jitscope_site_values_settle(struct jitscope_site_values *site_values) {
    jitscope_site_values_combine(site_values);
    struct jitscope_site_value *items = site_values->items;
    size_t kept = 0, kept_at_site = 0;
    for (size_t i = 0; i < site_values->count; i++) {
        if (kept && items[kept - 1].site != items[i].site)
            kept_at_site = 0;
        if (kept_at_site < JITSCOPE_PROFRAW_MAX_SITE_VALUES) {
            items[kept++] = items[i];
            kept_at_site++;
        } else {
            items[kept - 1].value = JITSCOPE_OTHER_VALUES;
            items[kept - 1].count = jitscope_saturating_add(items[kept - 1].count, items[i].count);
        }
    }
    site_values->count = kept;
    return site_values->failed ? -ENOMEM : 0;
}

static int append(void *context, const void *bytes, size_t size) {
    struct jitscope_buffer *buffer = context;
    jitscope_buffer_bytes(buffer, bytes, size);
    return buffer->failed ? -ENOMEM : 0;
}

struct jitscope_byte_stream jitscope_byte_stream_into(struct jitscope_buffer *buffer) {
    return (struct jitscope_byte_stream){.write = append, .context = buffer};
}
