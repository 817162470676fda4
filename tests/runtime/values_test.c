/* What a value site counts on one thread. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>

#include "runtime/helpers.h"

static void counts_are_exact_up_to_the_limit(void **state) {
    (void)state;
    enum { SITES = 20, RECORDS = 200000 };
    static uint64_t expected[SITES][JITSCOPE_RT_MAX_VALUES];
    struct jitscope_rt *runtime = make_runtime(0);
    struct jitscope_rt_site *sites[SITES];
    for (int i = 0; i < SITES; i++)
        sites[i] = add_call_site(runtime, (char[]){'a' + i, 0});
    uint64_t seed = 1;
    errno = EDOM;
    for (int i = 0; i < RECORDS; i++) {
        uint64_t site = test_random(&seed) % SITES, value = test_random(&seed) % JITSCOPE_RT_MAX_VALUES;
        /* Each site has its values at another spacing, and 0 among them. */
        jitscope_rt_site_record(sites[site], value << 2 * site);
        expected[site][value]++;
    }
    assert_int_equal(errno, EDOM);
    for (int site = 0; site < SITES; site++) {
        const struct reading *reading = read_site(sites[site]);
        assert_int_equal(reading->summary.max_error, 0);
        for (uint64_t value = 0; value < JITSCOPE_RT_MAX_VALUES; value++)
            assert_int_equal(count_of(reading, value << 2 * site), expected[site][value]);
        for (size_t i = 1; i < reading->summary.value_count; i++)
            assert_true(reading->values[i - 1].count >= reading->values[i].count);
    }
    jitscope_rt_destroy(runtime);
}

static void late_heavy_values_survive_within_the_bound(void **state) {
    (void)state;
    enum { WARM = 1000, HOT = 3, RECORDS = 300000, RARE = 1 << 20 };
    struct jitscope_rt *runtime = make_runtime(0);
    struct jitscope_rt_site *site = add_call_site(runtime, "f");
    for (uint64_t value = 0; value < WARM; value++)
        record_times(site, HOT + value, 10);
    uint64_t seed = 2, expected[HOT] = {0};
    for (int i = 0; i < RECORDS; i++) {
        uint64_t draw = test_random(&seed) % (10 * HOT);
        jitscope_rt_site_record(site, draw < HOT ? draw : RARE + (uint64_t)i);
        if (draw < HOT)
            expected[draw]++;
    }
    const struct reading *reading = read_site(site);
    assert_int_equal(reading->summary.total, 10 * WARM + RECORDS);
    assert_in_range(reading->summary.max_error, 1, reading->summary.total / 256);
    assert_in_range(reading->summary.value_count, HOT, 2 * JITSCOPE_RT_MAX_VALUES);
    for (size_t i = 0; i < HOT; i++) {
        assert_in_range(reading->values[i].value, 0, HOT - 1);
        assert_in_range(count_of(reading, i), expected[i] - reading->summary.max_error, expected[i]);
    }

    jitscope_rt_reset(runtime);
    assert_int_equal(read_site(site)->summary.total, 0);
    for (uint64_t value = 0; value < JITSCOPE_RT_MAX_VALUES; value++)
        record_times(site, 2 * RARE + value, 2);
    reading = read_site(site);
    assert_int_equal(reading->summary.max_error, 0);
    for (uint64_t value = 0; value < JITSCOPE_RT_MAX_VALUES; value++)
        assert_int_equal(count_of(reading, 2 * RARE + value), 2);
    jitscope_rt_destroy(runtime);
}

static void sizes_fall_into_llvms_classes(void **state) {
    (void)state;
    static const uint64_t classes[][2] = {{0, 0},     {7, 7},      {8, 8},           {9, 9},
                                          {15, 9},    {16, 16},    {31, 17},         {511, 257},
                                          {512, 512}, {1024, 513}, {UINT64_MAX, 513}};
    struct jitscope_rt *runtime = make_runtime(0);
    struct jitscope_rt_site *site =
        jitscope_rt_function_site(add_function(runtime, "f"), JITSCOPE_RT_MEMOP_SIZE, 0);
    for (size_t i = 0; i < sizeof classes / sizeof *classes; i++) {
        jitscope_rt_reset(runtime);
        jitscope_rt_site_record(site, classes[i][0]);
        assert_int_equal(count_of(read_site(site), classes[i][1]), 1);
    }
    jitscope_rt_destroy(runtime);
}

/* The sequence that runtime.h promises to keep valid. Returns whether it needed no call. */
static bool record_inline(struct jitscope_rt_site *site, uint64_t value) {
    uint64_t key = jitscope_rt_site_key(site);
    struct jitscope_rt_table *table =
        *(struct jitscope_rt_table **)((char *)__builtin_thread_pointer() + jitscope_rt_table_offset());
    struct jitscope_rt_entry *entry =
        ((struct jitscope_rt_entry **)(table + 1))[(value + key) * table->multiplier >> table->shift];
    bool matches = entry->value == value && entry->key == key;
    if (matches)
        entry->count++;
    else
        jitscope_rt_site_record(site, value);
    return matches;
}

static void generated_code_can_record_without_a_call(void **state) {
    (void)state;
    enum { VALUES = 100, ROUNDS = 2000 };
    struct jitscope_rt *runtime = make_runtime(0);
    struct jitscope_rt_site *site = add_call_site(runtime, "f");
    uint64_t without_call = 0;
    for (int i = 0; i < VALUES * ROUNDS; i++)
        without_call += record_inline(site, i % VALUES * 16);
    assert_true(without_call > VALUES * ROUNDS / 2);
    const struct reading *reading = read_site(site);
    for (int value = 0; value < VALUES; value++)
        assert_int_equal(count_of(reading, value * 16), ROUNDS);
    jitscope_rt_destroy(runtime);
}

static void runtimes_come_and_go_beside_one_that_stays(void **state) {
    (void)state;
    enum { RUNTIMES = 300, VALUES = 100 };
    struct jitscope_rt *lasting = make_runtime(0);
    struct jitscope_rt_site *lasting_site = add_call_site(lasting, "f");
    for (int i = 0; i < RUNTIMES; i++) {
        struct jitscope_rt *runtime = make_runtime(0);
        struct jitscope_rt_site *site = add_call_site(runtime, "f");
        for (uint64_t value = 0; value < VALUES; value++) {
            jitscope_rt_site_record(site, value);
            jitscope_rt_site_record(lasting_site, value);
        }
        assert_int_equal(read_site(site)->summary.total, VALUES);
        jitscope_rt_destroy(runtime);
    }
    const struct reading *reading = read_site(lasting_site);
    for (uint64_t value = 0; value < VALUES; value++)
        assert_int_equal(count_of(reading, value), RUNTIMES);
    jitscope_rt_destroy(lasting);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(generated_code_can_record_without_a_call),
        cmocka_unit_test(runtimes_come_and_go_beside_one_that_stays),
        cmocka_unit_test(counts_are_exact_up_to_the_limit),
        cmocka_unit_test(late_heavy_values_survive_within_the_bound),
        cmocka_unit_test(sizes_fall_into_llvms_classes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
