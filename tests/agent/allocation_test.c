/* Fails each of the library's allocations in turn, with every sink on that needs no recorder. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/sample.h"
#include "support/unit.h"

static long allocations, doomed = -1, outstanding;
static uint8_t memory[3 * SAMPLE_SPAN];

static bool may_allocate(void) {
    return allocations++ != doomed;
}

static void *counted(void *block) {
    outstanding += block != NULL;
    return block;
}

#define WRAP(type, name, parameters)                                                                         \
    type __real_##name parameters;                                                                           \
    type __wrap_##name parameters;                                                                           \
    type __wrap_##name parameters

WRAP(void *, malloc, (size_t size)) {
    return may_allocate() ? counted(__real_malloc(size)) : NULL;
}

WRAP(void *, calloc, (size_t count, size_t size)) {
    return may_allocate() ? counted(__real_calloc(count, size)) : NULL;
}

WRAP(void *, realloc, (void *block, size_t size)) {
    if (!may_allocate())
        return NULL;
    outstanding -= block != NULL;
    return counted(__real_realloc(block, size));
}

WRAP(char *, strdup, (const char *text)) {
    return may_allocate() ? counted(__real_strdup(text)) : NULL;
}

WRAP(void, free, (void *block)) {
    outstanding -= block != NULL;
    __real_free(block);
}

static int count_change(void *live, const struct jitscope_event *event) {
    *(int *)live += event->code ? 1 : -1;
    return 0;
}

static void count_message(void *messages, const char *message) {
    *(int *)messages += strstr(message, "Cannot allocate memory") != NULL;
}

/* Returns whether it succeeded, and counts the failure otherwise. */
static bool worked(int result, int *failures) {
    assert_true(result == 0 || result == -ENOMEM);
    *failures += result != 0;
    return result == 0;
}

static void use_everything(const char *directory, int *failures) {
    struct jitscope_options options = {.struct_size = sizeof options,
                                       .module = "module",
                                       .sinks = JITSCOPE_SINK_ATTACH | JITSCOPE_SINK_PERFMAP |
                                                JITSCOPE_SINK_JITDUMP | JITSCOPE_SINK_OPROFILE,
                                       .flags = JITSCOPE_AGENT_KEEP_CODE,
                                       .jitdump_directory = directory,
                                       .log = count_message,
                                       .log_context = failures};
    struct jitscope_agent *agent;
    if (!worked(jitscope_agent_open(&options, &agent), failures))
        return;
    int live = 0;
    struct jitscope_listener listener = {sizeof listener, .context = &live, .code_load = count_change,
                                         .code_unload = count_change};
    bool listens = worked(jitscope_listener_add(agent, &listener, NULL), failures);
    struct sample sample;
    sample_fill(&sample, memory);
    bool loaded = worked(jitscope_code_load(agent, &sample.code), failures);
    assert_int_equal(live, listens && loaded);
    if (loaded)
        worked(jitscope_code_move(agent, memory, memory + SAMPLE_SPAN), failures);
    sample_fill(&sample, memory + 2 * SAMPLE_SPAN);
    worked(jitscope_image_load(agent, &sample.image), failures);
    worked(jitscope_agent_enable(agent, JITSCOPE_SINK_GDB), failures);
    jitscope_agent_close(agent);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void each_failure_is_reported_and_leaks_nothing(void **state) {
    (void)state;
    char directory[] = "/tmp/jitscope-test-XXXXXX", map[64];
    assert_non_null(mkdtemp(directory));
    setenv("JITSCOPE_OPAGENT", STAND_IN_DIR "/librecording_opagent.so", true);
    setenv("INTEL_JIT_PROFILER64", STAND_IN_DIR "/librecording_vtune.so", true);
    setenv("INTEL_LIBITTNOTIFY64", STAND_IN_DIR "/librecording_vtune.so", true);
    assert_non_null(freopen("/dev/null", "w", stdout)); /* where the stand-ins print */

    int failures = 0, unreported = 0;
    allocations = 0;
    use_everything(directory, &failures);
    assert_int_equal(failures, 0);
    long total = allocations;
    for (doomed = 0; doomed < total; doomed++) {
        allocations = outstanding = failures = 0;
        use_everything(directory, &failures);
        assert_int_equal(outstanding, 0);
        unreported += !failures;
    }
    assert_true(total > 50);
    assert_int_equal(unreported, 1); /* the copy that tests whether replayed code is still mapped */
    snprintf(map, sizeof map, "/tmp/perf-%d.map", getpid());
    assert_int_equal(remove(map) | nftw(directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
}

static void an_idle_agent_allocates_nothing(void **state) {
    (void)state;
    struct jitscope_agent *agent;
    struct sample sample;
    sample_fill(&sample, memory);
    assert_int_equal(jitscope_agent_open(&(struct jitscope_options){sizeof(struct jitscope_options),
                                                                    .excluded_sinks = UINT32_MAX},
                                         &agent),
                     0);
    allocations = 0;
    assert_int_equal(jitscope_code_load(agent, &sample.code) | jitscope_image_load(agent, &sample.image) |
                         jitscope_code_move(agent, memory, memory + 1) |
                         jitscope_code_unload(agent, memory + 1),
                     0);
    assert_int_equal(allocations, 0);
    jitscope_agent_close(agent);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_idle_agent_allocates_nothing),
        cmocka_unit_test(each_failure_is_reported_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
