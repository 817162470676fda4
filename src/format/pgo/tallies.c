#include "format/pgo/tallies.h"

#include <errno.h>

#include "base/array.h"
#include "format/pgo/profrecord.h"

void jitscope_tallies_add(struct jitscope_tallies *tallies, uint64_t site, uint64_t value, uint64_t count) {
    if (!count)
        return;
    struct jitscope_tally *tally = JITSCOPE_ARRAY_PUSH(tallies);
    if (tally)
        *tally = (struct jitscope_tally){site, value, count};
    else
        tallies->failed = true;
}

static int by_site_and_value(const void *left, const void *right) {
    const struct jitscope_tally *a = left, *b = right;
    return a->site != b->site ? JITSCOPE_COMPARE(a->site, b->site) : JITSCOPE_COMPARE(a->value, b->value);
}

static int by_site_and_falling_count(const void *left, const void *right) {
    const struct jitscope_tally *a = left, *b = right;
    if (a->site != b->site || a->count == b->count || a->value == JITSCOPE_TALLY_OTHER ||
        b->value == JITSCOPE_TALLY_OTHER)
        return by_site_and_value(a, b);
    return JITSCOPE_COMPARE(b->count, a->count);
}

void jitscope_tallies_combine(struct jitscope_tallies *tallies) {
    JITSCOPE_ARRAY_SORT(tallies, by_site_and_value);
    struct jitscope_tally *items = tallies->items;
    size_t kept = 0;
    for (size_t i = 0; i < tallies->count; i++) {
        if (kept && by_site_and_value(&items[kept - 1], &items[i]) == 0)
            items[kept - 1].count = jitscope_saturating_add(items[kept - 1].count, items[i].count);
        else
            items[kept++] = items[i];
    }
    tallies->count = kept;
    JITSCOPE_ARRAY_SORT(tallies, by_site_and_falling_count);
}

int jitscope_tallies_settle(struct jitscope_tallies *tallies) {
    jitscope_tallies_combine(tallies);
    struct jitscope_tally *items = tallies->items;
    size_t kept = 0, kept_at_site = 0;
    for (size_t i = 0; i < tallies->count; i++) {
        if (kept && items[kept - 1].site != items[i].site)
            kept_at_site = 0;
        if (kept_at_site < JITSCOPE_PROFRAW_MAX_SITE_VALUES) {
            items[kept++] = items[i];
            kept_at_site++;
        } else {
            items[kept - 1].value = JITSCOPE_TALLY_OTHER;
            items[kept - 1].count = jitscope_saturating_add(items[kept - 1].count, items[i].count);
        }
    }
    tallies->count = kept;
    return tallies->failed ? -ENOMEM : 0;
}

static int append(void *context, const void *bytes, size_t size) {
    struct jitscope_buffer *buffer = context;
    jitscope_buffer_bytes(buffer, bytes, size);
    return buffer->failed ? -ENOMEM : 0;
}

struct jitscope_byte_stream jitscope_byte_stream_into(struct jitscope_buffer *buffer) {
    return (struct jitscope_byte_stream){.write = append, .context = buffer};
}
