#include "profiler/store/isolates.h"

#include "base/must.h"

/* The first code that is seen of a range may lie this far into it. */
enum { LEAD = 1 << 20 };

/* The first code of the range's next isolate lies at most this much further in. */
enum { NEAR_START = 512 << 10 };

#define ABOVE_ALL_THREADS (UINT32_C(1) << 31)

struct jitscope_isolate_range {
    uint64_t start;
    uint32_t isolate;
    uint64_t highest;  /* address of that isolate's code */
    uint64_t openings; /* as of its latest code */
};

void jitscope_isolates_free(struct jitscope_isolates *isolates) {
    free(isolates->ranges.items);
    jitscope_table_free(&isolates->range_numbers);
    jitscope_table_free(&isolates->openings);
}

static uint64_t key_of(uint64_t source, uint64_t address, uint64_t span) {
    return jitscope_hash_u64(source) ^ address / span;
}

/* Ranges do not overlap, so only two places can hold the start of the one with this address. */
static struct jitscope_isolate_range *range_of(struct jitscope_isolates *isolates, uint64_t source,
                                               uint64_t address, uint64_t span) {
    for (uint64_t back = 0; back <= span; back += span) {
        uint64_t number = jitscope_table_get(&isolates->range_numbers, key_of(source, address - back, span));
        if (number && address - isolates->ranges.items[number - 1].start < span)
            return &isolates->ranges.items[number - 1];
    }
    uint64_t start = address - JITSCOPE_MIN(address, LEAD);
    JITSCOPE_MUST_APPEND(&isolates->ranges, (struct jitscope_isolate_range){.start = start});
    jitscope_must_succeed(
        jitscope_table_put(&isolates->range_numbers, key_of(source, start, span), isolates->ranges.count));
    return &isolates->ranges.items[isolates->ranges.count - 1];
}

static uint32_t add_isolate(struct jitscope_isolates *isolates) {
    return ABOVE_ALL_THREADS | ++isolates->count;
}

uint32_t jitscope_isolates_find(struct jitscope_isolates *isolates, const struct jitscope_mapped_code *code,
                                uint64_t address, const struct jitscope_vm_symbol *symbol) {
    uint64_t source = jitscope_table_pair(code->pid, code->route);
    uint64_t openings = jitscope_table_get(&isolates->openings, source);
    if (symbol->opens_isolate)
        jitscope_must_succeed(jitscope_table_put(&isolates->openings, source, openings + 1));
    if (symbol->is_announced_by_each)
        return add_isolate(isolates);
    if (!symbol->isolate_span)
        return 0;
    struct jitscope_isolate_range *range = range_of(isolates, source, address, symbol->isolate_span);
    /* An isolate also goes back to fill the gaps that its collector leaves, but seldom just as another opens.
     */
    bool starts_over =
        openings > range->openings && address <= range->highest && address - range->start < LEAD + NEAR_START;
    if (!range->isolate || starts_over)
        *range = (struct jitscope_isolate_range){.start = range->start, .isolate = add_isolate(isolates)};
    range->highest = JITSCOPE_MAX(range->highest, address);
    range->openings = openings;
    return range->isolate;
}
