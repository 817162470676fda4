/* Memory runs out at each allocation of a load in turn, elfutils' own included. The host must go on. */
#include <errno.h>
#include <stdlib.h>

#include <jitscope/object.h>

#include "base/file.h"
#include "support/unit.h"

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static long allocations_left = -1; /* negative for no limit */

static bool may_allocate(void) {
    if (allocations_left == 0) {
        errno = ENOMEM;
        return false;
    }
    allocations_left--;
    return true;
}

void *malloc(size_t size) {
    return may_allocate() ? __libc_malloc(size) : NULL;
}

void *calloc(size_t nmemb, size_t size) {
    return may_allocate() ? __libc_calloc(nmemb, size) : NULL;
}

void *realloc(void *ptr, size_t size) {
    return may_allocate() ? __libc_realloc(ptr, size) : NULL;
}

static int count_function(void *context, const struct jitscope_event *event) {
    (void)event;
    ++*(size_t *)context;
    return 0;
}

static void a_load_fails_cleanly_wherever_memory_runs_out(void **state) {
    (void)state;
    struct jitscope_input kernel;
    struct jitscope_agent *agent;
    size_t functions = 0;
    struct jitscope_listener listener = {sizeof listener, "counter", &functions, .code_load = count_function};
    assert_int_equal(jitscope_input_open(KERNEL_OBJECT, NULL, &kernel), 0);
    assert_int_equal(jitscope_agent_open(NULL, &agent), 0);
    assert_int_equal(jitscope_listener_add(agent, &listener, NULL), 0);
    struct jitscope_section text = {.name = ".text", .address = 0x10000};
    struct jitscope_object object = {sizeof object, 1, kernel.data, kernel.size, &text, 1, NULL, NULL};

    /* Once with enough, so that the agent has its scratch memory: without it, it would turn the listener off.
     */
    assert_int_equal(jitscope_object_load(agent, &object, NULL), 0);
    assert_int_equal(jitscope_object_unload(agent, object.key), 0);
    functions = 0;

    long limit = 0;
    for (int result = -ENOMEM; result < 0; limit++) {
        assert_int_equal(result, -ENOMEM);
        assert_int_equal(functions, 0);
        allocations_left = limit;
        result = jitscope_object_load(agent, &object, NULL);
        allocations_left = -1;
    }
    assert_true(limit > 20);
    assert_int_equal(functions, 4);
    jitscope_agent_close(agent);
    jitscope_input_close(&kernel);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_load_fails_cleanly_wherever_memory_runs_out)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
