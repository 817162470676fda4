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

static int by_site_and_value(const void *left, const void *right) {
    const struct jitscope_site_value *a = left, *b = right;
    return a->site != b->site ? JITSCOPE_COMPARE(a->site, b->site) : JITSCOPE_COMPARE(a->value, b->value);
}

static int by_site_and_falling_count(const void *left, const void *right) {
    const struct jitscope_site_value *a = left, *b = right;
    if (a->site != b->site || a->count == b->count || a->value == JITSCOPE_OTHER_VALUES ||
        b->value == JITSCOPE_OTHER_VALUES)
        return by_site_and_value(a, b);
    return JITSCOPE_COMPARE(b->count, a->count);
}

void jitscope_site_values_combine(struct jitscope_site_values *site_values) {
    JITSCOPE_ARRAY_SORT(site_values, by_site_and_value);
    struct jitscope_site_value *items = site_values->items;
    size_t kept = 0;
    for (size_t i = 0; i < site_values->count; i++) {
        if (kept && by_site_and_value(&items[kept - 1], &items[i]) == 0)
            items[kept - 1].count = jitscope_saturating_add(items[kept - 1].count, items[i].count);
        else
            items[kept++] = items[i];
    }
    site_values->count = kept;
    JITSCOPE_ARRAY_SORT(site_values, by_site_and_falling_count);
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
