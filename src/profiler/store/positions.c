#include "profiler/store/positions.h"

#include <limits.h>
#include <string.h>

#include "base/must.h"
#include "base/pages.h"

enum { FEWEST_SLOTS = 1024, LOOK_AHEAD = 32 };

void jitscope_positions_free(struct jitscope_positions *positions) {
    free(positions->list.items);
    free(positions->answers.items);
    free(positions->slots);
    *positions = (struct jitscope_positions){0};
}

/* ---- Numbering ---- */

static size_t home_of(const struct jitscope_positions *positions, const struct jitscope_position *position) {
    uint64_t scope = (uintptr_t)position->space + position->code;
    return jitscope_hash_u64(position->position + (scope << 32 | scope >> 32) * 0xd6e8feb86659fd93U) &
           (positions->slot_count - 1);
}

static uint32_t *slot_of(const struct jitscope_positions *positions, const struct jitscope_position *wanted,
                         size_t home) {
    for (size_t slot = home;; slot = (slot + 1) & (positions->slot_count - 1)) {
        uint32_t number = positions->slots[slot];
        const struct jitscope_position *known = number ? &positions->list.items[number - 1] : NULL;
        if (!known || (known->position == wanted->position && known->space == wanted->space &&
                       known->code == wanted->code))
            return &positions->slots[slot];
    }
}

static void make_room(struct jitscope_positions *positions, size_t count) {
    if (2 * count < positions->slot_count)
        return;
    if (count >= JITSCOPE_NONE / 4)
        jitscope_must_give_up();
    free(positions->slots);
    for (positions->slot_count = FEWEST_SLOTS; positions->slot_count <= 2 * count;)
        positions->slot_count *= 2;
    positions->slots = jitscope_must_allocate(positions->slot_count, sizeof *positions->slots);
    size_t most = positions->slot_count / 2;
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&positions->list, most));
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&positions->answers, most));
    jitscope_pages_prefer_huge(positions->slots, positions->slot_count * sizeof *positions->slots);
    jitscope_pages_prefer_huge(positions->list.items, most * sizeof *positions->list.items);
    jitscope_pages_prefer_huge(positions->answers.items, most * sizeof *positions->answers.items);
    for (uint32_t i = 0; i < positions->list.count; i++) {
        if (i + LOOK_AHEAD < positions->list.count)
            __builtin_prefetch(&positions->slots[home_of(positions, &positions->list.items[i + LOOK_AHEAD])]);
        size_t slot = home_of(positions, &positions->list.items[i]);
        while (positions->slots[slot])
            slot = (slot + 1) & (positions->slot_count - 1);
        positions->slots[slot] = i + 1;
    }
}

void jitscope_positions_number(struct jitscope_positions *positions, const struct jitscope_position *wanted,
                               const int64_t *times, size_t count, uint32_t *numbers_out) {
    make_room(positions, positions->list.count + count);
    /* Until it is known, a number holds its slot, so that the slot and its position can be fetched ahead. */
    for (size_t i = 0; i < count; i++)
        numbers_out[i] = (uint32_t)home_of(positions, &wanted[i]);
    for (size_t i = 0; i < count; i++) {
        if (i + 2 * LOOK_AHEAD < count) {
            __builtin_prefetch(&positions->slots[numbers_out[i + 2 * LOOK_AHEAD]]);
            uint32_t coming = positions->slots[numbers_out[i + LOOK_AHEAD]];
            __builtin_prefetch(&positions->list.items[coming - (coming > 0)]);
        }
        uint32_t *slot = slot_of(positions, &wanted[i], numbers_out[i]);
        if (!*slot) {
            JITSCOPE_MUST_APPEND(&positions->list, wanted[i]);
            JITSCOPE_MUST_APPEND(&positions->answers, (struct jitscope_site_answer){.valid_from = times[i]});
            *slot = (uint32_t)positions->list.count;
        }
        numbers_out[i] = *slot - 1;
    }
}

/* ---- Naming ---- */

struct sampled_address {
    uint64_t address;
    uint32_t number;
};

/* A radix sort, over just the bytes in which the addresses differ. With qsort, this is a tenth of a large
 * report's time. */
static void sort_by_address(struct sampled_address *items, size_t count) {
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing |= items[i].address ^ items[0].address;
    struct sampled_address *sorted = jitscope_must_allocate(count, sizeof *sorted);
    for (unsigned shift = 0; shift < sizeof differing * CHAR_BIT; shift += CHAR_BIT) {
        if (!(uint8_t)(differing >> shift))
            continue;
        size_t starts[UINT8_MAX + 2] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(uint8_t)(items[i].address >> shift) + 1]++;
        for (size_t byte = 1; byte <= UINT8_MAX; byte++)
            starts[byte] += starts[byte - 1];
        for (size_t i = 0; i < count; i++)
            sorted[starts[(uint8_t)(items[i].address >> shift)]++] = items[i];
        memcpy(items, sorted, count * sizeof *items);
    }
    free(sorted);
}

static void name(struct jitscope_positions *positions, struct jitscope_namer *namer, uint32_t number) {
    struct jitscope_site_answer *answer = &positions->answers.items[number];
    *answer = jitscope_namer_name(namer, &positions->list.items[number], answer->valid_from);
}

void jitscope_positions_name_all(struct jitscope_positions *positions, struct jitscope_namer *namer) {
    JITSCOPE_ARRAY(struct sampled_address) sampled = {0};
    for (uint32_t i = 0; i < positions->list.count; i++)
        if (positions->list.items[i].is_address)
            JITSCOPE_MUST_APPEND(&sampled, (struct sampled_address){positions->list.items[i].position, i});
    sort_by_address(sampled.items, sampled.count);
    for (size_t i = 0; i < sampled.count; i++) {
        if (i + LOOK_AHEAD < sampled.count) {
            __builtin_prefetch(&positions->list.items[sampled.items[i + LOOK_AHEAD].number]);
            __builtin_prefetch(&positions->answers.items[sampled.items[i + LOOK_AHEAD].number]);
        }
        name(positions, namer, sampled.items[i].number);
    }
    free(sampled.items);
    for (uint32_t i = 0; i < positions->list.count; i++)
        if (!positions->list.items[i].is_address)
            name(positions, namer, i);
}
