/* The code map against a search through every placement. */
#include "support/unit.h"

#include "base/must.h"
#include "profiler/code/code_map.h"

enum { ADDRESSES = 37, TIMES = 60, PLACEMENTS = 40, PARENT = 1, CHILD = 2, FORK_TIME = TIMES / 2 };

static uint32_t latest_in(const struct jitscope_code_map *map, uint32_t space, uint64_t address,
                          int64_t time) {
    uint32_t latest = JITSCOPE_NONE;
    for (uint32_t i = 0; i < map->placements.count; i++) {
        const struct jitscope_placement *placement = &map->placements.items[i];
        if (placement->space == space && address - placement->start < placement->size &&
            placement->from <= time &&
            (latest == JITSCOPE_NONE || placement->from >= map->placements.items[latest].from))
            latest = i;
    }
    return latest;
}

static uint32_t expected_at(const struct jitscope_code_map *map, uint32_t space, uint64_t address,
                            int64_t time) {
    uint32_t latest = latest_in(map, space, address, time);
    if (latest != JITSCOPE_NONE)
        return map->placements.items[latest].until > time ? latest : JITSCOPE_NONE;
    const struct jitscope_space *own = &map->spaces.items[space];
    return own->parent == JITSCOPE_NONE ? JITSCOPE_NONE : expected_at(map, own->parent, address, own->from);
}

static void fill_at_random(struct jitscope_code_map *map, uint64_t *seed) {
    JITSCOPE_MUST_APPEND(&map->spaces,
                         (struct jitscope_space){.pid = CHILD, .parent_pid = PARENT, .from = FORK_TIME});
    JITSCOPE_MUST_APPEND(&map->spaces, (struct jitscope_space){.pid = PARENT});
    for (int i = 0; i < PLACEMENTS; i++) {
        struct jitscope_placement placement = {.start = test_random(seed) % ADDRESSES};
        placement.size = (uint32_t)(1 + test_random(seed) % 9);
        placement.earliest = placement.from = (int64_t)(test_random(seed) % TIMES);
        placement.until =
            test_random(seed) % 3 ? INT64_MAX : placement.from + (int64_t)(test_random(seed) % 20);
        placement.space = placement.from >= FORK_TIME && test_random(seed) % 2 ? CHILD : PARENT;
        JITSCOPE_MUST_APPEND(&map->placements, placement);
    }
    jitscope_code_map_settle(map);
    uint64_t *addresses = jitscope_must_allocate(ADDRESSES, sizeof *addresses);
    size_t count = 0;
    for (uint64_t address = 0; address < ADDRESSES; address++)
        if (test_random(seed) % 4)
            addresses[count++] = address;
    jitscope_code_map_index(map, addresses, count);
}

static void check_address(const struct jitscope_code_map *map, uint32_t pid, uint64_t address) {
    uint32_t space = jitscope_code_map_space(map, pid, TIMES);
    struct jitscope_occupants occupants = {.valid_until = 0};
    for (int64_t time = map->spaces.items[space].from; time < TIMES; time++) {
        if (time >= occupants.valid_until)
            jitscope_code_map_find(map, space, address, time, &occupants);
        assert_true(occupants.count <= 1);
        assert_int_equal(occupants.count ? occupants.candidates[0] : JITSCOPE_NONE,
                         expected_at(map, space, address, time));
    }
}

static void answers_are_right_for_as_long_as_they_claim(void **state) {
    (void)state;
    for (uint64_t round = 0, seed = 1; round < 100; round++) {
        struct jitscope_code_map map = {0};
        fill_at_random(&map, &seed);
        for (size_t i = 0; i < map.address_count; i++) {
            check_address(&map, PARENT, map.addresses[i]);
            check_address(&map, CHILD, map.addresses[i]);
        }
        jitscope_code_map_free(&map);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(answers_are_right_for_as_long_as_they_claim)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
