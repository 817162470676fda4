/* Registering functions, naming call targets, and running out of memory while doing so. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/helpers.h"

enum { ADDRESS = 0x1000, OTHER_ADDRESS = 0x2000, RELEASE = 19 };

/* The linker sends the library's allocations here. The one that takes this to 0 fails. */
static long allocations_until_failure;

static bool allocation_fails(void) {
    return allocations_until_failure > 0 && --allocations_until_failure == 0;
}

void *__real_malloc(size_t size), *__real_calloc(size_t count, size_t size),
    *__real_realloc(void *old, size_t size);
void *__wrap_malloc(size_t size), *__wrap_calloc(size_t count, size_t size),
    *__wrap_realloc(void *old, size_t size);

void *__wrap_malloc(size_t size) {
    return allocation_fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
    return allocation_fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *old, size_t size) {
    return allocation_fails() ? NULL : __real_realloc(old, size);
}

static int try_register(struct jitscope_rt *runtime, struct jitscope_rt_layout layout) {
    struct jitscope_rt_function *function;
    return jitscope_rt_function_register(runtime, &layout, &function);
}

static int try_write(struct jitscope_rt *runtime, unsigned release) {
    void *bytes = NULL;
    size_t size;
    int result = jitscope_rt_write_memory(runtime, release, &bytes, &size);
    free(bytes);
    return result;
}

static void assert_target(const struct jitscope_rt_value *target, const char *name, uint64_t address,
                          uint64_t count) {
    assert_string_equal(target->name ? target->name : "", name);
    assert_int_equal(target->value, address);
    assert_int_equal(target->count, count);
}

static void bad_layouts_are_refused(void **state) {
    (void)state;
    struct jitscope_rt *runtime = make_runtime(JITSCOPE_RT_TIMESTAMPS);
    struct jitscope_rt_layout good = usual_layout("f"),
                              bad[] = {good, good, good, good, good, good, good, good, good};
    bad[0].name = NULL;
    bad[1].name = "";
    bad[2].name = "two\1names";
    bad[3].counter_count = 1; /* only the timestamp */
    bad[4].counter_count = JITSCOPE_RT_MAX_COUNTERS + 1;
    bad[5].bitmap_size = JITSCOPE_RT_MAX_COUNTERS + 1;
    bad[6].site_counts[JITSCOPE_RT_VTABLE] = JITSCOPE_RT_MAX_SITES + 1;
    bad[7].struct_size = 0;
    bad[8].reserved = 1;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_int_equal(try_register(runtime, bad[i]), -EINVAL);
    assert_int_equal(try_register(runtime, good), 0);
    good.counter_count++;
    assert_int_equal(try_register(runtime, good), -EEXIST);
    good.hash++;
    good.site_counts[JITSCOPE_RT_VTABLE] = JITSCOPE_RT_MAX_SITES;
    assert_int_equal(try_register(runtime, good), 0);
    jitscope_rt_destroy(runtime);
}

static void bad_options_are_refused(void **state) {
    (void)state;
    struct jitscope_rt *runtime;
    struct {
        struct jitscope_rt_options known;
        uint64_t later;
    } options = {{.struct_size = sizeof options}, 1};
    assert_int_equal(jitscope_rt_create(&options.known, &runtime), -E2BIG);
    options.later = 0;
    options.known.flags = UINT64_C(1) << 40;
    assert_int_equal(jitscope_rt_create(&options.known, &runtime), -EINVAL);
    options.known.flags = JITSCOPE_RT_IR;
    options.known.live_path = "no/such/folder";
    assert_int_equal(jitscope_rt_create(&options.known, &runtime), -ENOENT);
    options.known.live_path = NULL;
    assert_int_equal(jitscope_rt_create(&options.known, &runtime), 0);
    assert_int_equal(jitscope_rt_get_flags(runtime), JITSCOPE_RT_IR);
    jitscope_rt_destroy(runtime);
}

static void a_release_that_cannot_read_the_profile_is_refused(void **state) {
    (void)state;
    struct jitscope_rt *runtime = make_runtime(0);
    assert_int_equal(try_write(runtime, 13), -ENOTSUP);
    assert_int_equal(try_write(runtime, 24), -ENOTSUP);
    assert_int_equal(try_write(runtime, 14), 0);
    struct jitscope_rt_layout layout = usual_layout("decision");
    layout.bitmap_size = 1;
    assert_int_equal(try_register(runtime, layout), 0);
    assert_int_equal(try_write(runtime, 14), -ENOTSUP);
    assert_int_equal(try_write(runtime, 23), 0);
    jitscope_rt_destroy(runtime);
}

static void counts_outlast_their_handle_until_a_reset(void **state) {
    (void)state;
    struct jitscope_rt *runtime = make_runtime(0);
    struct jitscope_rt_function *function = add_function(runtime, "f");
    ((uint64_t *)jitscope_rt_function_counters(function))[1] += 5;
    record_times(jitscope_rt_function_site(function, JITSCOPE_RT_VTABLE, 1), 7, 3);
    assert_null(jitscope_rt_function_site(function, JITSCOPE_RT_VTABLE, 2));
    assert_null(jitscope_rt_function_bitmap(function));
    jitscope_rt_function_unregister(function);

    function = add_function(runtime, "f");
    struct jitscope_rt_site *site = jitscope_rt_function_site(function, JITSCOPE_RT_VTABLE, 1);
    assert_int_equal(jitscope_rt_function_count(function, 1), 5);
    assert_int_equal(jitscope_rt_function_count(function, 2), 0);
    assert_int_equal(count_of(read_site(site), 7), 3);
    jitscope_rt_reset(runtime);
    assert_int_equal(jitscope_rt_function_count(function, 1), 0);
    assert_int_equal(read_site(site)->summary.total, 0);
    record_times(site, 7, 2);
    assert_int_equal(count_of(read_site(site), 7), 2);
    jitscope_rt_destroy(runtime);
}

static void byte_counters_say_whether_code_ran(void **state) {
    (void)state;
    struct jitscope_rt *runtime = make_runtime(JITSCOPE_RT_BYTE_COUNTERS);
    struct jitscope_rt_function *function = add_function(runtime, "f");
    ((uint8_t *)jitscope_rt_function_counters(function))[1] = 0;
    assert_int_equal(jitscope_rt_function_count(function, 0), 0);
    assert_int_equal(jitscope_rt_function_count(function, 1), 1);
    jitscope_rt_reset(runtime);
    assert_int_equal(jitscope_rt_function_count(function, 1), 0);
    jitscope_rt_destroy(runtime);
}

static void a_reused_address_does_not_take_earlier_calls(void **state) {
    (void)state;
    /* The second time, the address is counted in the site's sketch. */
    for (uint64_t earlier_values = 0; earlier_values <= JITSCOPE_RT_MAX_VALUES;
         earlier_values += JITSCOPE_RT_MAX_VALUES) {
        struct jitscope_rt *runtime = make_runtime(0);
        struct jitscope_rt_site *site = add_call_site(runtime, "caller");
        for (uint64_t value = 1; value <= earlier_values; value++)
            jitscope_rt_site_record(site, value);
        struct jitscope_rt_function *first = add_function(runtime, "first");
        record_times(site, ADDRESS, 10);
        assert_int_equal(jitscope_rt_function_add_address(first, ADDRESS), 0);
        record_times(site, ADDRESS, 30);
        jitscope_rt_function_unregister(first);
        assert_int_equal(jitscope_rt_target_name(runtime, ADDRESS, "second"), 0);
        record_times(site, ADDRESS, 30);
        assert_int_equal(jitscope_rt_target_name(runtime, ADDRESS, "third"), 0);
        record_times(site, ADDRESS, 20);
        assert_target(&read_site(site)->values[2], "third", ADDRESS, 20);
        jitscope_rt_target_forget(runtime, ADDRESS);
        record_times(site, ADDRESS, 10);

        const struct jitscope_rt_value *targets = read_site(site)->values;
        assert_target(&targets[0], "first", 0, 40);
        assert_target(&targets[1], "second", 0, 30);
        assert_target(&targets[2], "third", 0, 20);
        assert_target(&targets[3], "", ADDRESS, 10);
        jitscope_rt_destroy(runtime);
    }
}

static void two_compilations_of_a_function_are_one_target(void **state) {
    (void)state;
    struct jitscope_rt *runtime = make_runtime(0);
    struct jitscope_rt_site *site = add_call_site(runtime, "caller");
    struct jitscope_rt_function *baseline = add_function(runtime, "f"),
                                *optimised = add_function(runtime, "f");
    assert_int_equal(jitscope_rt_function_add_address(baseline, 0), -EINVAL);
    assert_int_equal(jitscope_rt_function_add_address(baseline, ADDRESS), 0);
    assert_int_equal(jitscope_rt_function_add_address(optimised, OTHER_ADDRESS), 0);
    record_times(site, ADDRESS, 2);
    record_times(site, OTHER_ADDRESS, 3);
    assert_target(read_site(site)->values, "f", OTHER_ADDRESS, 5);

    /* The new code takes over the old one's stub, which unregistering the old must then leave alone. */
    assert_int_equal(jitscope_rt_function_add_address(optimised, ADDRESS), 0);
    jitscope_rt_function_unregister(baseline);
    record_times(site, ADDRESS, 1);
    assert_target(read_site(site)->values, "f", OTHER_ADDRESS, 6);
    jitscope_rt_destroy(runtime);
}

/* Repeats a call that failed for want of memory. */
#define RETRY(call)                                                                                          \
    do {                                                                                                     \
        int result = (call);                                                                                 \
        assert_int_equal(result == -ENOMEM ? (call) : result, 0);                                            \
    } while (0)

static void build_profile(void **bytes, size_t *size) {
    struct jitscope_rt *runtime;
    struct jitscope_rt_function *caller, *callee;
    struct jitscope_rt_layout layouts[] = {usual_layout("caller"), usual_layout("callee")};
    RETRY(jitscope_rt_create(NULL, &runtime));
    RETRY(jitscope_rt_function_register(runtime, &layouts[0], &caller));
    RETRY(jitscope_rt_function_register(runtime, &layouts[1], &callee));
    RETRY(jitscope_rt_function_add_address(callee, ADDRESS));
    RETRY(jitscope_rt_target_name(runtime, OTHER_ADDRESS, "host"));
    struct jitscope_rt_site *site = jitscope_rt_function_site(caller, JITSCOPE_RT_CALL_TARGET, 1);
    record_times(site, ADDRESS, 2);
    record_times(site, OTHER_ADDRESS, 1);
    jitscope_rt_function_unregister(callee);
    struct jitscope_rt_value top;
    struct jitscope_rt_summary summary;
    RETRY(jitscope_rt_site_read(site, &top, 1, &summary));
    assert_target(&top, "callee", 0, 2);
    RETRY(jitscope_rt_write_memory(runtime, RELEASE, bytes, size));
    jitscope_rt_destroy(runtime);
}

static void any_allocation_may_fail_without_harm(void **state) {
    (void)state;
    void *expected = NULL, *bytes = NULL;
    size_t expected_size = 0, size = 0;
    build_profile(&expected, &expected_size);
    long failures = 0;
    while (allocations_until_failure == 0) {
        allocations_until_failure = ++failures;
        build_profile(&bytes, &size);
        assert_int_equal(size, expected_size);
        assert_memory_equal(bytes, expected, size);
        free(bytes);
    }
    allocations_until_failure = 0;
    assert_true(failures > 10);
    free(expected);
}

struct running_code {
    uint64_t *counter;
    const uint8_t *expected;
};

static int count_and_compare(void *context, const void *bytes, size_t size) {
    struct running_code *code = context;
    ++*code->counter;
    assert_memory_equal(bytes, code->expected, size);
    code->expected += size;
    return 0;
}

static void counters_do_not_run_ahead_of_values_while_a_profile_is_written(void **state) {
    (void)state;
    struct jitscope_rt *runtime;
    void *before;
    size_t size;
    assert_int_equal(jitscope_rt_create(NULL, &runtime), 0);
    struct jitscope_rt_function *function = add_function(runtime, "f");
    assert_int_equal(jitscope_rt_write_memory(runtime, RELEASE, &before, &size), 0);
    struct running_code code = {jitscope_rt_function_counters(function), before};
    assert_int_equal(jitscope_rt_write(runtime, RELEASE, count_and_compare, &code), 0);
    assert_ptr_equal(code.expected, (uint8_t *)before + size);
    free(before);
    jitscope_rt_destroy(runtime);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_layouts_are_refused),
        cmocka_unit_test(bad_options_are_refused),
        cmocka_unit_test(a_release_that_cannot_read_the_profile_is_refused),
        cmocka_unit_test(counts_outlast_their_handle_until_a_reset),
        cmocka_unit_test(byte_counters_say_whether_code_ran),
        cmocka_unit_test(a_reused_address_does_not_take_earlier_calls),
        cmocka_unit_test(two_compilations_of_a_function_are_one_target),
        cmocka_unit_test(counters_do_not_run_ahead_of_values_while_a_profile_is_written),
        cmocka_unit_test(any_allocation_may_fail_without_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
