/* Objects in the recorder, driven with events at chosen times, and read back from the recording. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "profiler/resolve/objects.h"
#include "profiler/store/writer.h"
#include "support/unit.h"

#define TEXT_ADDRESS UINT64_C(0x7e0000000000)

/* No process can have these pids. */
enum { PARENT = 1 << 30, CHILD };

struct fixture {
    int fd;
    struct jitscope_writer *writer;
    struct jitscope_queue *queue;
    struct jitscope_objects objects;
    struct jitscope_input kernel;
    struct jitscope_error error;
    struct jitscope_recording *recording;
};

static uint64_t at(unsigned milliseconds) {
    return JITSCOPE_SECOND + milliseconds * JITSCOPE_MILLISECOND;
}

static void start(struct fixture *fixture, unsigned time, pid_t pid, pid_t parent) {
    jitscope_writer_process(fixture->writer, at(time), pid, parent);
    jitscope_queue_add(fixture->queue,
                       &(struct jitscope_queue_item){JITSCOPE_QUEUE_START, at(time), pid, .parent = parent});
}

static int set_up(void **state) {
    struct fixture *fixture = *state = calloc(1, sizeof *fixture);
    fixture->fd = memfd_create("recording", 0);
    fixture->writer = jitscope_writer_create(
        fixture->fd, &(struct jitscope_recording_start){"test", "timer", .time = at(0)});
    fixture->queue = jitscope_queue_start(fixture->writer);
    start(fixture, 0, PARENT, 0);
    return jitscope_input_open(KERNEL_OBJECT, NULL, &fixture->kernel);
}

static int tear_down(void **state) {
    struct fixture *fixture = *state;
    jitscope_recording_free(fixture->recording);
    jitscope_objects_free(&fixture->objects);
    jitscope_input_close(&fixture->kernel);
    close(fixture->fd);
    free(fixture);
    return 0;
}

static uint64_t load(struct fixture *fixture, unsigned time, enum jitscope_route route, const char *module) {
    struct jitscope_section text = {.name = ".text", .address = TEXT_ADDRESS};
    struct jitscope_object object = {.bytes = fixture->kernel.data,
                                     .size = fixture->kernel.size,
                                     .sections = &text,
                                     .section_count = 1,
                                     .module = module};
    struct jitscope_stamp stamp = {PARENT, route, at(time), 0};
    return jitscope_objects_load(&fixture->objects, fixture->writer, fixture->queue, &stamp, "kernel",
                                 &object, &fixture->error);
}

static bool unload(struct fixture *fixture, unsigned time, enum jitscope_route route, uint64_t id) {
    return jitscope_objects_unload(&fixture->objects, fixture->writer, fixture->queue,
                                   &(struct jitscope_stamp){PARENT, route, at(time), 0}, id);
}

/* In the first function of the object. */
static void sample(struct fixture *fixture, unsigned time, pid_t pid) {
    const uint64_t address = TEXT_ADDRESS;
    struct jitscope_queue_item item = {
        JITSCOPE_QUEUE_SAMPLE, at(time), pid, pid,
        .sample = {.measure.duration = 1, .chain = &address, .chain_length = 1}};
    jitscope_queue_add(fixture->queue, &item);
}

static const struct jitscope_recording *finish(struct fixture *fixture) {
    jitscope_queue_finish(fixture->queue);
    assert_int_equal(jitscope_writer_finish(fixture->writer, at(1000)), 0);
    assert_int_equal(
        jitscope_recording_load_open(fixture->fd, JITSCOPE_LOAD_EVENTS, NULL, &fixture->recording), 0);
    return fixture->recording;
}

static const struct jitscope_function *function_of(const struct jitscope_recording *recording,
                                                   size_t sample_index) {
    struct jitscope_sample_cursor cursor = {0};
    uint32_t site = JITSCOPE_NONE;
    size_t count = 0;
    for (const struct jitscope_sample *it; (it = jitscope_recording_next_sample(recording, &cursor));)
        site = count++ == sample_index ? jitscope_sample_leaf(it) : site;
    assert_int_not_equal(site, JITSCOPE_NONE);
    return &recording->functions
                .items[recording->frames.items[recording->sites.items[site].first_frame].function];
}

static void only_sampled_functions_are_written(void **state) {
    unload(*state, 20, JITSCOPE_ROUTE_LIBRARY, load(*state, 10, JITSCOPE_ROUTE_LIBRARY, "idle"));
    load(*state, 30, JITSCOPE_ROUTE_LIBRARY, "busy");
    sample(*state, 40, PARENT);
    sample(*state, 50, PARENT);
    const struct jitscope_recording *recording = finish(*state);
    assert_int_equal(recording->objects.count, 2);
    assert_int_equal(recording->compilations.count, 1);
    assert_string_equal(function_of(recording, 0)->module, "busy");
}

static void an_address_belongs_to_each_object_in_its_time(void **state) {
    sample(*state, 5, PARENT);
    uint64_t first = load(*state, 10, JITSCOPE_ROUTE_LIBRARY, "first");
    sample(*state, 15, PARENT);
    unload(*state, 20, JITSCOPE_ROUTE_LIBRARY, first);
    sample(*state, 25, PARENT);
    load(*state, 30, JITSCOPE_ROUTE_LIBRARY, "second");
    sample(*state, 35, PARENT);
    load(*state, 40, JITSCOPE_ROUTE_LIBRARY, "third");
    sample(*state, 45, PARENT);
    const struct jitscope_recording *recording = finish(*state);
    assert_int_equal(function_of(recording, 0)->kind, JITSCOPE_FUNCTION_UNNAMED);
    assert_string_equal(function_of(recording, 1)->module, "first");
    assert_int_equal(function_of(recording, 2)->kind, JITSCOPE_FUNCTION_UNNAMED);
    assert_string_equal(function_of(recording, 3)->module, "second");
    assert_string_equal(function_of(recording, 4)->module, "third");
}

static void an_object_that_comes_by_two_routes_counts_once(void **state) {
    uint64_t id = load(*state, 10, JITSCOPE_ROUTE_GDB, NULL);
    assert_int_equal(load(*state, 9, JITSCOPE_ROUTE_LIBRARY, "engine"), id);
    sample(*state, 15, PARENT);
    unload(*state, 20, JITSCOPE_ROUTE_LIBRARY, id);
    unload(*state, 25, JITSCOPE_ROUTE_GDB, id);
    const struct jitscope_recording *recording = finish(*state);
    assert_int_equal(recording->objects.count, 1);
    assert_int_equal(recording->compilations.count, 1);
    assert_string_equal(function_of(recording, 0)->module, "engine");
    size_t unloads = 0;
    for (size_t i = 0; i < recording->events.count; i++)
        unloads += recording->events.items[i].kind == JITSCOPE_EVENT_OBJECT_UNLOAD;
    assert_int_equal(unloads, 1);
}

static void a_forked_child_keeps_what_its_parent_unloads_until_it_execs(void **state) {
    uint64_t id = load(*state, 10, JITSCOPE_ROUTE_LIBRARY, "engine");
    start(*state, 20, CHILD, PARENT);
    unload(*state, 30, JITSCOPE_ROUTE_LIBRARY, id);
    sample(*state, 40, CHILD);
    start(*state, 50, CHILD, 0);
    sample(*state, 60, CHILD);
    const struct jitscope_recording *recording = finish(*state);
    assert_string_equal(function_of(recording, 0)->module, "engine");
    assert_int_equal(function_of(recording, 1)->kind, JITSCOPE_FUNCTION_UNNAMED);
}

static void a_truncated_object_is_refused_and_the_next_is_not(void **state) {
    struct fixture *fixture = *state;
    fixture->kernel.size--;
    assert_int_equal(load(fixture, 10, JITSCOPE_ROUTE_GDB, "torn"), 0);
    assert_non_null(strstr(fixture->error.message, "truncated"));
    fixture->kernel.size++;
    load(fixture, 20, JITSCOPE_ROUTE_GDB, "whole");
    sample(fixture, 30, PARENT);
    assert_string_equal(function_of(finish(fixture), 0)->module, "whole");
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(only_sampled_functions_are_written),
        TEST(an_address_belongs_to_each_object_in_its_time),
        TEST(an_object_that_comes_by_two_routes_counts_once),
        TEST(a_forked_child_keeps_what_its_parent_unloads_until_it_execs),
        TEST(a_truncated_object_is_refused_and_the_next_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
