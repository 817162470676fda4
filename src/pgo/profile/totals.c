#include "pgo/profile/totals.h"

#include <stdlib.h>

/* The compiler's own vectors, which become SSE2 or NEON. The loop waits for memory, so wider ones gain
 * nothing.
 */
typedef uint64_t lanes __attribute__((vector_size(16), aligned(1), may_alias));

enum {
    LANE_COUNT = sizeof(lanes) / sizeof(uint64_t),
    BLOCK_VECTORS = 4,
    BLOCK_COUNT = BLOCK_VECTORS * LANE_COUNT
};
enum { TOP_BIT = 63 };

struct jitscope_totals *jitscope_totals_create(size_t counter_count, size_t bitmap_size, size_t site_count) {
    struct jitscope_totals *totals = calloc(1, sizeof *totals + counter_count * sizeof(uint64_t) +
                                                   site_count * sizeof *totals->sites + bitmap_size);
    if (!totals)
        return NULL;
    totals->counter_count = counter_count;
    totals->bitmap_size = bitmap_size;
    totals->sites = (struct jitscope_site_sum *)(totals->counters + counter_count);
    totals->bitmap = (uint8_t *)(totals->sites + site_count);
    return totals;
}

void jitscope_totals_destroy(struct jitscope_totals *totals) {
    if (totals)
        jitscope_arena_free(&totals->values);
    free(totals);
}

/* SSE2 cannot compare 64-bit lanes, so the carry is worked out from the top bits. */
static lanes add_saturating(lanes a, lanes b) {
    lanes sum = a + b;
    lanes carry = ((a & b) | ((a | b) & ~sum)) >> TOP_BIT;
    return sum | -carry;
}

/* Most code does not run, and a block of zeros need not touch the sums at all. */
static uint64_t add_blocks(uint64_t *sums, const uint8_t *counters, size_t block_count) {
    uint64_t all_bits = 0;
    for (size_t block = 0; block < block_count; block++) {
        const lanes *source = (const lanes *)counters + block * BLOCK_VECTORS;
        jitscope_profraw_stream_ahead(source);
        lanes bits = (source[0] | source[1]) | (source[2] | source[3]);
        if (!(bits[0] | bits[1]))
            continue;
        all_bits |= bits[0] | bits[1];
        lanes *target = (lanes *)sums + block * BLOCK_VECTORS;
        for (size_t i = 0; i < BLOCK_VECTORS; i++)
            target[i] = add_saturating(target[i], source[i]);
    }
    return all_bits;
}

static uint64_t add_words(struct jitscope_totals *totals, const uint8_t *counters, bool swapped,
                          uint64_t weight) {
    size_t block_count = swapped || weight != 1 ? 0 : totals->counter_count / BLOCK_COUNT;
    uint64_t all_bits = add_blocks(totals->counters, counters, block_count);
    for (size_t i = block_count * BLOCK_COUNT; i < totals->counter_count; i++) {
        uint64_t count = jitscope_profraw_load(counters + i * sizeof count, sizeof count, swapped);
        all_bits |= count;
        totals->counters[i] =
            jitscope_saturating_add(totals->counters[i], jitscope_saturating_multiply(count, weight));
    }
    return all_bits;
}

/* A coverage byte is cleared when its code runs. */
static uint64_t add_bytes(struct jitscope_totals *totals, const uint8_t *bytes, uint64_t weight) {
    for (size_t i = 0; i < totals->counter_count; i++)
        totals->counters[i] = jitscope_saturating_add(totals->counters[i], bytes[i] ? 0 : weight);
    return 1;
}

static void add_bitmap(struct jitscope_totals *totals, const uint8_t *bitmap) {
    for (size_t i = 0; i < totals->bitmap_size; i++)
        totals->bitmap[i] |= bitmap[i];
}

uint64_t jitscope_totals_add_module(struct jitscope_totals *totals,
                                    const struct jitscope_profraw_module *module, uint64_t weight) {
    totals->runs++;
    add_bitmap(totals, module->bitmap.data);
    if (module->counter_size == 1)
        return add_bytes(totals, module->counters.data, weight);
    return add_words(totals, module->counters.data, module->counters.swapped, weight);
}

void jitscope_totals_add_counts(struct jitscope_totals *totals, const struct jitscope_totals *other) {
    totals->runs += other->runs;
    add_bitmap(totals, other->bitmap);
    add_words(totals, (const uint8_t *)other->counters, false, 1);
}
