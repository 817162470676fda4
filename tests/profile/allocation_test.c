/* Fails each allocation of a merge in turn. The result is -ENOMEM or the right bytes, and never a crash. */
#include <errno.h>
#include <stdlib.h>

#include "profile/support.h"

static long allocations_left = -1;

#define WRAP(name, parameters, arguments)                                                                    \
    void *__real_##name parameters;                                                                          \
    void *__wrap_##name parameters;                                                                          \
    void *__wrap_##name parameters {                                                                         \
        return allocations_left-- == 0 ? NULL : __real_##name arguments;                                     \
    }

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *old, size_t size), (old, size))

static int merge(struct bytes *output) {
    static const char *const paths[] = {CORPUS "llvm-22/vtable.profraw", CORPUS "llvm-22/temporal.profraw",
                                        CORPUS "llvm-22/binary-id.profdata",
                                        CORPUS "llvm-22/temporal.proftext"};
    struct jitscope_profile *profile = NULL;
    int result = jitscope_profile_create(NULL, &profile);
    /* Later copies of a file take other paths than the first. */
    for (size_t i = 0; result == 0 && i < 3 * COUNT_OF(paths); i++)
        result = jitscope_profile_add_file(profile, paths[i % COUNT_OF(paths)], 1);
    if (result == 0)
        result = jitscope_profile_write_memory(profile, NULL, &output->data, &output->size);
    jitscope_profile_destroy(profile);
    return result;
}

static void every_failure_is_reported(void **state) {
    (void)state;
    struct bytes expected = {0}, output = {0};
    assert_int_equal(merge(&expected), 0);
    long allocations = -1 - allocations_left, failures = 0;
    for (long failing = 0; failing < allocations; failing++) {
        allocations_left = failing;
        int result = merge(&output);
        failures += result < 0;
        if (result < 0) {
            assert_int_equal(result, -ENOMEM);
            continue;
        }
        assert_int_equal(output.size, expected.size);
        assert_memory_equal(output.data, expected.data, expected.size);
        free(output.data);
    }
    assert_true(failures > allocations / 2);
    free(expected.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_failure_is_reported)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
