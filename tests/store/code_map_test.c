/* The code map against a picture of every process's memory at every time. */
#include "store/history.h"

#include "profiler/code/eviction.h"

enum { ROUNDS = 100 };

static struct history history;

static void apply(struct jitscope_code_map *map, int time) {
    struct step *step = &history.steps[time];
    struct jitscope_stamp stamp = {(pid_t)step->pid, JITSCOPE_ROUTE_JITDUMP, (uint64_t)time, 0};
    struct jitscope_range range = {step->address, step->size, NULL};
    if (step->kind == STEP_START)
        jitscope_code_map_start(map, step->pid, step->parent, time);
    else if (step->kind == STEP_EXIT)
        jitscope_code_map_exit(map, step->pid, time);
    else if (step->kind == STEP_LOAD)
        jitscope_code_map_load(map, &(struct jitscope_code_report){step->id, stamp, .payload = step,
                                                                   .ranges = &range, .range_count = 1});
    else if (step->kind == STEP_MOVE)
        assert_true(jitscope_code_map_move(map, &stamp, step->id, &step->address, 1));
    else if (step->kind == STEP_UNLOAD)
        assert_true(jitscope_code_map_unload(map, &stamp, step->id));
}

/* Asks again only when the last answer says that it has run out. */
static void check_address(struct jitscope_code_map *map, uint32_t pid, uint64_t address, int first,
                          int last) {
    struct jitscope_occupants occupants = {.valid_until = 0};
    for (int time = first; time <= last; time++) {
        if (!history.worlds[time].is_running[pid])
            continue;
        if (time >= occupants.valid_until || history.steps[time].kind == STEP_START)
            jitscope_code_map_find(map, jitscope_code_map_space(map, pid, time), address, time, &occupants);
        assert_true(occupants.count <= 1);
        uint64_t id =
            occupants.count ? map->codes.items[map->placements.items[occupants.candidates[0]].code].id : 0;
        assert_int_equal(id, history.worlds[time].ids[pid][address]);
    }
}

/* An answer is also right for the earlier times and the later addresses that it claims. */
static void check_reach(struct jitscope_code_map *map, uint32_t pid, uint64_t address, int time) {
    struct jitscope_space *space = jitscope_code_map_space(map, pid, time);
    struct jitscope_occupants here, there;
    jitscope_code_map_find(map, space, address, time, &here);
    assert_true(here.valid_from <= time && here.last_address >= address);
    jitscope_code_map_find(map, space, here.last_address, JITSCOPE_MAX(here.valid_from, 0), &there);
    assert_int_equal(there.count, here.count);
    assert_memory_equal(there.candidates, here.candidates, here.count * sizeof *here.candidates);
}

static void check(struct jitscope_code_map *map, int first, int last) {
    for (uint32_t pid = 1; pid <= PIDS; pid++)
        for (uint64_t address = 0; address < ADDRESSES; address++)
            check_address(map, pid, address, first, last);
}

static void loads_may_come_in_any_order(void **state) {
    (void)state;
    for (uint64_t round = 0, seed = 1; round < ROUNDS; round++) {
        struct jitscope_code_map map = {0};
        make_history(&history, &seed);
        for (int time = STEPS; time-- > 0;)
            if (history.steps[time].kind == STEP_LOAD)
                apply(&map, time);
        for (int time = 0; time < STEPS; time++)
            if (history.steps[time].kind != STEP_LOAD)
                apply(&map, time);
        check(&map, 0, STEPS - 1);
        for (int time = 0; time < STEPS; time++)
            check_reach(&map, 1 + time % PIDS, test_random(&seed) % ADDRESSES, time);
        jitscope_code_map_free(&map, NULL);
    }
}

static void questions_may_come_between_events_and_after_forgetting(void **state) {
    (void)state;
    for (uint64_t round = 0, seed = 2; round < ROUNDS; round++) {
        struct jitscope_code_map map = {0};
        make_history(&history, &seed);
        for (int time = 0, horizon = 0; time < STEPS; time++) {
            apply(&map, time);
            check_address(&map, 1 + time % PIDS, test_random(&seed) % ADDRESSES, horizon, time);
            if (test_random(&seed) % 16)
                continue;
            horizon += (int)(test_random(&seed) % (uint64_t)(time - horizon + 1));
            jitscope_code_map_forget(&map, horizon, NULL);
            check(&map, horizon, time);
        }
        jitscope_code_map_free(&map, NULL);
    }
}

static size_t released;

static void count_release(void *payload) {
    (void)payload;
    released++;
}

static void only_what_is_live_stays(void **state) {
    (void)state;
    enum { LOADS = 3000, SLOTS = 10, SIZE = 16 };
    struct jitscope_code_map map = {0};
    jitscope_code_map_start(&map, 1, 0, 0);
    for (uint64_t id = 1; id <= LOADS; id++) {
        /* Code that is written over, code that is unloaded, and code whose process exits. */
        struct jitscope_stamp stamp = {id % 3 == 2 ? (pid_t)id + 1 : 1, JITSCOPE_ROUTE_JITDUMP, id, 0};
        struct jitscope_range range = {(id % 3 ? SLOTS + id : id % SLOTS) * SIZE, SIZE, NULL};
        if (stamp.pid != 1)
            jitscope_code_map_start(&map, (uint32_t)stamp.pid, 1, (int64_t)id);
        jitscope_code_map_load(&map,
                               &(struct jitscope_code_report){id, stamp, .ranges = &range, .range_count = 1});
        if (id % 3 == 1)
            jitscope_code_map_unload(&map, &stamp, id);
        if (stamp.pid != 1)
            jitscope_code_map_exit(&map, (uint32_t)stamp.pid, (int64_t)id);
        if (jitscope_code_map_should_forget(&map))
            jitscope_code_map_forget(&map, (int64_t)id + 1, count_release);
        assert_true(map.codes.count < 2 * SLOTS && map.spaces.count < SLOTS);
    }
    jitscope_code_map_forget(&map, LOADS + 1, count_release);
    assert_int_equal(map.codes.count, SLOTS);
    assert_int_equal(released, LOADS - SLOTS);
    jitscope_code_map_free(&map, NULL);
}

static uint64_t id_at(struct jitscope_code_map *map, uint64_t address, int64_t time) {
    struct jitscope_occupants occupants;
    jitscope_code_map_find(map, jitscope_code_map_space(map, 1, time), address, time, &occupants);
    assert_int_equal(occupants.count, 1);
    return map->codes.items[map->placements.items[occupants.candidates[0]].code].id;
}

static void a_duplicate_is_merged_with_what_was_asked_about_before(void **state) {
    (void)state;
    struct jitscope_code_map map = {0};
    struct jitscope_range range = {0x100, 16, NULL};
    struct jitscope_code_report report = {
        1, {1, JITSCOPE_ROUTE_JITDUMP, 10, 0}, "f", .ranges = &range, .range_count = 1, .richness = 1};
    jitscope_code_map_load(&map, &report);
    assert_int_equal(id_at(&map, range.address, 15), 1);
    report = (struct jitscope_code_report){
        2, {1, JITSCOPE_ROUTE_PERF_MAP, 20, 0}, "f", .ranges = &range, .range_count = 1};
    jitscope_code_map_load(&map, &report);
    assert_int_equal(id_at(&map, range.address, 25), 1);
    report = (struct jitscope_code_report){
        3, {1, JITSCOPE_ROUTE_LIBRARY, 30, 0}, "f", .ranges = &range, .range_count = 1, .richness = 2};
    jitscope_code_map_load(&map, &report);
    assert_int_equal(id_at(&map, range.address, 15), 3);
    jitscope_code_map_free(&map, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loads_may_come_in_any_order),
        cmocka_unit_test(questions_may_come_between_events_and_after_forgetting),
        cmocka_unit_test(only_what_is_live_stays),
        cmocka_unit_test(a_duplicate_is_merged_with_what_was_asked_about_before),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
