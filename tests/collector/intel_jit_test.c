/* Intel's events, as a listener of libjitscope comes to see them. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>

#include "collector/host.h"
#include "collector/intel_jit.h"
#include "format/profiler/code.h"
#include "support/unit.h"

enum { SIZE = 256, TEXT_SIZE = 512 };

static uint8_t memory[1 << 16];

struct fixture {
    struct jitscope_methods methods;
    unsigned loads, unloads;
    uint32_t flags;
    size_t range_count, call_count;
    bool has_bytes;
    char places[SIZE][TEXT_SIZE]; /* of the last function, for the start of `memory` */
};

/* As in "f a.src:3 > g b.src:7". */
static int spell(char *text, const struct jitscope_code *code, uint32_t call, const char *file,
                 uint32_t line) {
    const struct jitscope_inline_call *inlined = call ? &code->inline_calls[call - 1] : NULL;
    int length =
        inlined ? spell(text, code, inlined->parent, jitscope_code_call_file(code, call), inlined->call_line)
                : 0;
    return length + snprintf(text + length, (size_t)(TEXT_SIZE - length), "%s%s %s:%u", call ? " > " : "",
                             inlined ? inlined->name : code->name, file ? file : "", line);
}

static int on_load(void *context, const struct jitscope_event *event) {
    struct fixture *fixture = context;
    const struct jitscope_code *code = event->code;
    fixture->loads++;
    fixture->flags = code->flags;
    fixture->range_count = code->range_count;
    fixture->call_count = code->inline_call_count;
    fixture->has_bytes = code->ranges[0].bytes;
    for (size_t i = 0; i < SIZE; i++) {
        uint32_t offset;
        *fixture->places[i] = 0;
        if (!jitscope_code_offset_of(code, (uintptr_t)&memory[i], &offset))
            continue;
        const struct jitscope_line none = {0}, *row = jitscope_code_line_at(code, offset);
        row = row ? row : &none;
        spell(fixture->places[i], code, row->inline_call, jitscope_code_line_file(code, row), row->line);
    }
    return 0;
}

static int on_unload(void *context, const struct jitscope_event *event) {
    (void)event;
    ((struct fixture *)context)->unloads++;
    return 0;
}

static int listen_to(struct jitscope_agent *agent, struct fixture *fixture, uint64_t *id_out) {
    struct jitscope_listener listener = {
        .struct_size = sizeof listener, .context = fixture, .code_load = on_load, .code_unload = on_unload};
    return jitscope_listener_add(agent, &listener, id_out);
}

static int set_up(void **state) {
    struct fixture *fixture = *state = calloc(1, sizeof *fixture);
    return jitscope_agent_open(NULL, &fixture->methods.agent) ||
           listen_to(fixture->methods.agent, fixture, NULL);
}

static int tear_down(void **state) {
    struct fixture *fixture = *state;
    jitscope_methods_free(&fixture->methods);
    jitscope_agent_close(fixture->methods.agent);
    bool balanced = fixture->loads == fixture->unloads;
    free(fixture);
    return !balanced;
}

static struct jitscope_intel_load_v2 method(uint32_t id, uint32_t parent, const char *name, size_t start,
                                            uint32_t size) {
    return (struct jitscope_intel_load_v2){.method = {id, parent, name, memory + start, size, 0, NULL}};
}

static int send(struct fixture *fixture, struct jitscope_intel_load_v2 event) {
    unsigned type = event.method.parent_id ? JITSCOPE_INTEL_INLINE_LOAD : JITSCOPE_INTEL_LOAD_V2;
    return jitscope_intel_notify(&fixture->methods, 0, type, &event);
}

static int send_id(struct fixture *fixture, unsigned type, uint32_t id) {
    return jitscope_intel_notify(&fixture->methods, 0, type, &id);
}

static void offsets_are_ends_and_the_first_line_wins(void **state) {
    struct fixture *fixture = *state;
    const struct jitscope_intel_line lines[] = {{0, 99}, {4, 2}, {4, 98}, {2, 97}, {10, 0}, {12, 7}};
    struct jitscope_intel_load event = {
        {1, UINT32_MAX, "f", memory, 16, JITSCOPE_COUNT_OF(lines), lines}, 0, NULL, "a"};
    assert_int_equal(jitscope_intel_notify(&fixture->methods, 0, JITSCOPE_INTEL_LOAD, &event), 0);
    assert_string_equal(fixture->places[0], "f a:2");
    assert_string_equal(fixture->places[3], "f a:2");
    assert_string_equal(fixture->places[4], "f a:0");
    assert_string_equal(fixture->places[11], "f a:7");
    assert_string_equal(fixture->places[12], "f a:0");
    assert_int_equal(fixture->flags, 0);
}

static void pieces_take_their_name_and_file_from_the_first(void **state) {
    struct fixture *fixture = *state;
    struct jitscope_intel_load_v2 first = method(1, 0, "f", 100, 10), second = method(1, 0, NULL, 20, 10);
    first.file = "a";
    second.file = "b";
    second.method.lines = &(struct jitscope_intel_line){1000, 8};
    second.method.line_count = 1;
    assert_int_equal(send(fixture, first), 0);
    assert_int_equal(send(fixture, second), 0);
    assert_int_equal(fixture->range_count, 2);
    assert_int_equal(fixture->flags, JITSCOPE_CODE_REPORTED_LATE);
    assert_string_equal(fixture->places[109], "f a:0");
    assert_string_equal(fixture->places[29], "f a:8");

    assert_int_equal(send(fixture, method(2, 0, "g", 29, 5)), 0);
    assert_int_equal(fixture->loads - fixture->unloads, 1);
    assert_int_equal(send_id(fixture, JITSCOPE_INTEL_UNLOAD, 1), -ENOENT);
}

static void clients_have_their_own_ids(void **state) {
    struct fixture *fixture = *state;
    struct jitscope_intel_load_v2 other = method(1, 0, "g", 50, 10);
    assert_int_equal(send(fixture, method(1, 0, "f", 0, 10)), 0);
    assert_int_equal(jitscope_intel_notify(&fixture->methods, 1, JITSCOPE_INTEL_LOAD_V3, &other), 0);
    assert_string_equal(fixture->places[50], "g :0");
    assert_int_equal(fixture->unloads, 0);
}

static void inlined_calls_come_in_any_order(void **state) {
    struct fixture *fixture = *state;
    struct jitscope_intel_load_v2 events[] = {method(1, 0, "a", 0, 100), method(2, 1, "b", 10, 40),
                                              method(3, 2, "c", 10, 20), method(4, 1, "d", 50, 80)};
    const struct jitscope_intel_line lines[][2] = {{{50, 1}, {100, 2}}, {{5, 3}, {40, 4}}};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(lines); i++) {
        events[i].method.lines = lines[i];
        events[i].method.line_count = JITSCOPE_COUNT_OF(lines[i]);
        events[i].file = events[i].method.name;
    }
    uint64_t seed = 1;
    for (int round = 0; round < 100; round++) {
        for (size_t left = JITSCOPE_COUNT_OF(events); left > 0; left--) {
            size_t chosen = test_random(&seed) % left;
            struct jitscope_intel_load_v2 event = events[chosen];
            events[chosen] = events[left - 1];
            events[left - 1] = event;
            assert_int_equal(send(fixture, event), 0);
        }
        assert_string_equal(fixture->places[9], "a a:1");
        assert_string_equal(fixture->places[29], "a a:1 > b b:3 > c b:0");
        assert_string_equal(fixture->places[30], "a a:1 > b b:4");
        assert_string_equal(fixture->places[99], "a a:2 > d a:0");
        assert_string_equal(fixture->places[100], "");
        assert_int_equal(send_id(fixture, JITSCOPE_INTEL_UNLOAD, 1), 0);
    }
}

static void a_call_that_contradicts_the_others_is_left_out(void **state) {
    struct fixture *fixture = *state;
    send(fixture, method(1, 0, "a", 0, 100));
    send(fixture, method(2, 1, "b", 10, 20));
    send(fixture, method(3, 1, "overlapping", 20, 5));
    send(fixture, method(4, 1, "d", 40, 20));
    send(fixture, method(5, 2, "astray", 45, 5));
    assert_string_equal(fixture->places[22], "a :0 > b :0");
    assert_string_equal(fixture->places[47], "a :0 > d :0");
}

static void many_calls_take_few_reports(void **state) {
    enum { CALLS = 20000 };
    struct fixture *fixture = *state;
    send(fixture, method(1, 0, "a", 0, sizeof memory));
    for (uint32_t i = 0; i < CALLS; i++)
        assert_int_equal(send(fixture, method(2 + i, 1, "b", 2 * i, 1)), 0);
    assert_int_equal(jitscope_intel_notify(&fixture->methods, 0, JITSCOPE_INTEL_SHUTDOWN, NULL), 0);
    assert_int_equal(fixture->call_count, CALLS);
    assert_in_range(fixture->loads, JITSCOPE_METHODS_PROMPT_PARTS, 2 * JITSCOPE_METHODS_PROMPT_PARTS);
}

static void an_update_is_a_new_load(void **state) {
    struct fixture *fixture = *state;
    const void *inside = memory + 9, *outside = memory + 10;
    send(fixture, method(1, 0, "f", 0, 10));
    assert_int_equal(send_id(fixture, JITSCOPE_INTEL_UPDATE, 1), 0);
    assert_int_equal(jitscope_intel_notify(&fixture->methods, 0, JITSCOPE_INTEL_UPDATE_V2, &inside), 0);
    assert_int_equal(jitscope_intel_notify(&fixture->methods, 0, JITSCOPE_INTEL_UPDATE_V2, &outside),
                     -ENOENT);
    assert_int_equal(send_id(fixture, JITSCOPE_INTEL_UPDATE, 2), -ENOENT);
    assert_int_equal(fixture->loads, 3);
    assert_int_equal(fixture->flags, 0);
}

static void code_that_cannot_be_read_keeps_its_name(void **state) {
    struct fixture *fixture = *state;
    struct jitscope_intel_load_v2 event = method(1, 0, "f", 0, 32);
    event.method.address = (const void *)0x100;
    assert_int_equal(send(fixture, event), 0);
    assert_int_equal(fixture->loads, 1);
    assert_false(fixture->has_bytes);
}

static void bad_events_are_refused(void **state) {
    struct fixture *fixture = *state;
    assert_int_equal(send(fixture, method(0, 0, "f", 0, 1)), -EINVAL);
    assert_int_equal(send(fixture, method(1, 0, NULL, 0, 1)), -EINVAL);
    assert_int_equal(send(fixture, method(1, 0, "f", 0, 0)), -EINVAL);
    assert_int_equal(send(fixture, method(1, 0, "f", 0, UINT32_MAX)), -E2BIG);
    assert_int_equal(send_id(fixture, 99, 1), -EINVAL);
    assert_int_equal(jitscope_intel_notify(&fixture->methods, 0, JITSCOPE_INTEL_LOAD, NULL), -EINVAL);
    for (uint32_t i = 0; i < JITSCOPE_METHODS_MAX_ORPHANS; i++)
        assert_int_equal(send(fixture, method(2, 3, "orphan", 0, 1)), 0);
    assert_int_equal(send(fixture, method(2, 3, "orphan", 0, 1)), -E2BIG);
    assert_int_equal(fixture->loads, 0);
}

enum { THREADS = 4, ROUNDS = 200 };

static void *load_and_unload(void *argument) {
    uint32_t id = (uint32_t)(uintptr_t)argument;
    struct jitscope_intel_load_v2 event = method(id, 0, "f", id * SIZE, SIZE);
    bool succeeded = true;
    for (int i = 0; i < ROUNDS; i++) {
        errno = EDOM;
        succeeded &= NotifyEvent(JITSCOPE_INTEL_LOAD_V2, &event) && NotifyEvent(JITSCOPE_INTEL_UNLOAD, &id);
        succeeded &= errno == EDOM;
    }
    return succeeded ? argument : NULL;
}

static void threads_report_at_once(void **state) {
    struct fixture *fixture = *state;
    uint64_t listener;
    assert_int_equal(Initialize(), 0);
    assert_int_equal(listen_to(jitscope_host_agent(), fixture, &listener), 0);
    assert_int_equal(Initialize(), 1);
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, load_and_unload, (void *)(i + 1)), 0);
    for (size_t i = 0; i < THREADS; i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
    assert_int_equal(fixture->loads, THREADS * ROUNDS);
    jitscope_listener_remove(jitscope_host_agent(), listener);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(offsets_are_ends_and_the_first_line_wins),
        TEST(pieces_take_their_name_and_file_from_the_first),
        TEST(clients_have_their_own_ids),
        TEST(inlined_calls_come_in_any_order),
        TEST(a_call_that_contradicts_the_others_is_left_out),
        TEST(many_calls_take_few_reports),
        TEST(an_update_is_a_new_load),
        TEST(code_that_cannot_be_read_keeps_its_name),
        TEST(bad_events_are_refused),
        TEST(threads_report_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
