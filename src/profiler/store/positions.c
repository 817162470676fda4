#include "profiler/store/positions.h"

#include "base/must.h"
#include "base/radix_sort.h"

enum { LOOK_AHEAD = 32 };

void jitscope_positions_free(struct jitscope_positions *positions) {
    free(positions->list.items);
    free(positions->first_times.items);
    free(positions->answers.items);
    free(positions->steady_sites.items);
    free(positions->steady_doubts.items);
    jitscope_hash_index_free(&positions->numbers);
    *positions = (struct jitscope_positions){0};
}

/* ---- Numbering ---- */

static uint32_t hash_of(const struct jitscope_position *position) {
    uint64_t scope = (uintptr_t)position->space + position->code;
    return (uint32_t)jitscope_hash_u64(position->position +
                                       (scope << 32 | scope >> 32) * 0xd6e8feb86659fd93U);
}

static bool are_equal(const struct jitscope_position *a, const struct jitscope_position *b) {
    return a->position == b->position && a->space == b->space && a->code == b->code;
}

static void make_room(struct jitscope_positions *positions, size_t count) {
    if (count >= JITSCOPE_NONE / 4)
        jitscope_must_give_up();
    jitscope_must_succeed(jitscope_hash_index_reserve(&positions->numbers, count));
    size_t most = jitscope_hash_index_room(&positions->numbers);
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&positions->list, most));
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&positions->first_times, most));
}

void jitscope_positions_number(struct jitscope_positions *positions, const struct jitscope_position *wanted,
                               const int64_t *times, size_t count, uint32_t *numbers_out) {
    struct jitscope_hash_index *index = &positions->numbers;
    make_room(positions, positions->list.count + count);
    /* Until it is known, a number holds its hash, so that its slot and then its position can be fetched
     * ahead. */
    for (size_t i = 0; i < count; i++)
        numbers_out[i] = hash_of(&wanted[i]);
    for (size_t i = 0; i < count; i++) {
        if (i + 2 * LOOK_AHEAD < count) {
            __builtin_prefetch(jitscope_hash_index_home(index, numbers_out[i + 2 * LOOK_AHEAD]));
            uint32_t coming = jitscope_hash_index_first(index, numbers_out[i + LOOK_AHEAD])->number;
            JITSCOPE_FETCH_AHEAD(&positions->list.items[coming - (coming > 0)]);
        }
        struct jitscope_hash_slot *slot = jitscope_hash_index_first(index, numbers_out[i]);
        while (slot->number && !are_equal(&positions->list.items[slot->number - 1], &wanted[i]))
            slot = jitscope_hash_index_next(index, slot);
        if (!slot->number) {
            JITSCOPE_MUST_APPEND(&positions->list, wanted[i]);
            JITSCOPE_MUST_APPEND(&positions->first_times, times[i]);
            jitscope_hash_index_fill(index, slot, numbers_out[i], (uint32_t)positions->list.count);
        }
        numbers_out[i] = slot->number - 1;
    }
}

/* ---- Naming ---- */

static void name(struct jitscope_positions *positions, struct jitscope_namer *namer, uint32_t number) {
    positions->answers.items[number] =
        jitscope_namer_name(namer, &positions->list.items[number], positions->first_times.items[number]);
}

void jitscope_positions_name_all(struct jitscope_positions *positions, struct jitscope_namer *namer) {
    JITSCOPE_ARRAY(struct jitscope_sort_item) sampled = {0};
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&positions->answers, positions->list.count));
    positions->answers.count = positions->list.count;
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&sampled, positions->list.count));
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&namer->catalog->recording->sites, positions->list.count));
    for (uint32_t i = 0; i < positions->list.count; i++)
        if (positions->list.items[i].is_address)
            JITSCOPE_MUST_APPEND(&sampled, (struct jitscope_sort_item){positions->list.items[i].position, i});
    jitscope_must_succeed(jitscope_radix_sort(sampled.items, sampled.count));
    for (size_t i = 0; i < sampled.count; i++) {
        if (i + LOOK_AHEAD < sampled.count) {
            uint32_t coming = sampled.items[i + LOOK_AHEAD].index;
            JITSCOPE_FETCH_AHEAD(&positions->list.items[coming]);
            JITSCOPE_FETCH_AHEAD(&positions->answers.items[coming]);
            __builtin_prefetch(&positions->first_times.items[coming]);
        }
        name(positions, namer, sampled.items[i].index);
    }
    free(sampled.items);
    for (uint32_t i = 0; i < positions->list.count; i++)
        if (!positions->list.items[i].is_address)
            name(positions, namer, i);
}

bool jitscope_positions_are_steady(struct jitscope_positions *positions, size_t count, int64_t earliest,
                                   int64_t latest) {
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&positions->steady_sites, positions->answers.count));
    if (positions->steady_sites.count == 0)
        positions->steady_until = INT64_MAX;
    for (size_t i = positions->steady_sites.count; i < count; i++) {
        const struct jitscope_site_answer *answer = &positions->answers.items[i];
        JITSCOPE_MUST_APPEND(&positions->steady_sites, answer->site);
        JITSCOPE_MUST_APPEND(&positions->steady_doubts, (uint8_t)answer->doubt);
        positions->steady_from = JITSCOPE_MAX(positions->steady_from, answer->valid_from);
        positions->steady_until = JITSCOPE_MIN(positions->steady_until, answer->valid_until);
    }
    return earliest >= positions->steady_from && latest < positions->steady_until;
}
