/* The public interface, seen through listeners. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/sample.h"
#include "support/unit.h"

enum { MEMORY_SIZE = 4096 };
static uint8_t memory[MEMORY_SIZE];

/* Keeps a picture of memory from the events alone. */
struct watcher {
    uint64_t owners[MEMORY_SIZE];
    unsigned loads, moves, unloads, images, closes, contradictions;
    int answer;
    uint64_t last_time;
};

static struct fixture {
    struct jitscope_agent *agent;
    struct watcher watcher;
    uint64_t listener;
    unsigned messages;
    char message[1024];
} fixture;

static void paint(struct watcher *watcher, const struct jitscope_range *ranges, size_t count, uint64_t from,
                  uint64_t to) {
    for (size_t i = 0; i < count; i++) {
        uint64_t *owners = &watcher->owners[ranges[i].address - (uintptr_t)memory];
        for (size_t offset = 0; offset < ranges[i].size; offset++) {
            watcher->contradictions += owners[offset] != from;
            owners[offset] = to;
        }
    }
}

static int watch_code(void *context, const struct jitscope_event *event) {
    struct watcher *watcher = context;
    paint(watcher, event->old_ranges, event->old_range_count, event->id, 0);
    if (event->code)
        paint(watcher, event->code->ranges, event->code->range_count, 0, event->id);
    watcher->loads += !event->old_ranges;
    watcher->moves += event->old_ranges && event->code;
    watcher->unloads += !event->code;
    watcher->last_time = event->time;
    errno = EDOM;
    return watcher->answer;
}

static void watch_close(void *context) {
    ((struct watcher *)context)->closes++;
}

static struct jitscope_listener listener_for(struct watcher *watcher) {
    return (struct jitscope_listener){.struct_size = sizeof(struct jitscope_listener),
                                      .name = "the watcher",
                                      .context = watcher,
                                      .code_load = watch_code,
                                      .code_move = watch_code,
                                      .code_unload = watch_code,
                                      .close = watch_close};
}

static void add(struct jitscope_agent *agent, struct jitscope_listener listener, uint64_t *id_out) {
    assert_int_equal(jitscope_listener_add(agent, &listener, id_out), 0);
}

static void keep_message(void *context, const char *message) {
    (void)context;
    fixture.messages++;
    snprintf(fixture.message, sizeof fixture.message, "%s", message);
}

static struct jitscope_agent *open_agent(uint64_t flags) {
    struct jitscope_options options = {
        .struct_size = sizeof options, .excluded_sinks = UINT32_MAX, .flags = flags, .log = keep_message};
    struct jitscope_agent *agent;
    assert_int_equal(jitscope_agent_open(&options, &agent), 0);
    return agent;
}

static int set_up(void **state) {
    (void)state;
    fixture = (struct fixture){.agent = open_agent(0)};
    add(fixture.agent, listener_for(&fixture.watcher), &fixture.listener);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    jitscope_agent_close(fixture.agent);
    return fixture.watcher.contradictions || fixture.watcher.closes != 1;
}

static int load(struct jitscope_agent *agent, size_t offset, size_t size) {
    struct jitscope_code code = {
        .struct_size = sizeof code, .name = "f", .start = memory + offset, .size = size};
    return jitscope_code_load(agent, &code);
}

/* Checks that the sample is refused, and the log says why, after one change. */
#define REFUSED(change, result, words)                                                                       \
    do {                                                                                                     \
        sample_fill(&sample, memory);                                                                        \
        sample.change;                                                                                       \
        assert_int_equal(jitscope_code_load(fixture.agent, &sample.code), result);                           \
        assert_non_null(strstr(fixture.message, words));                                                     \
    } while (0)

static void bad_descriptions_change_nothing(void **state) {
    (void)state;
    struct sample sample;
    assert_int_equal(load(fixture.agent, 0, 8), 0);
    REFUSED(code.struct_size = 0, -EINVAL, "struct_size");
    REFUSED(code.name = NULL, -EINVAL, "no name");
    REFUSED(code.name = "", -EINVAL, "no name");
    REFUSED(code.range_count = 0, -EINVAL, "sample: it has no code");
    REFUSED(code.ranges = NULL, -EINVAL, "is NULL");
    REFUSED(code.start = memory, -EINVAL, "both");
    REFUSED(code.flags = 1 << 20, -EINVAL, "flags");
    REFUSED(ranges[1].size = 0, -EINVAL, "range 1");
    REFUSED(ranges[1].address = UINT64_MAX - 3, -EINVAL, "range 1");
    REFUSED(ranges[1].address -= 200, -EINVAL, "overlap");
    REFUSED(ranges[1].size = 1 << 28, -E2BIG, "256 MiB");
    REFUSED(code.range_count = 16385, -E2BIG, "ranges; the limit is 16384");
    REFUSED(code.inline_call_count = 4194305, -E2BIG, "calls; the limit is 4194304");
    REFUSED(code.eh_frame_size = (1 << 28) + 1, -E2BIG, "unwind data; the limit");
    REFUSED(code.lines = NULL, -EINVAL, "is NULL");
    REFUSED(code.line_count = SIZE_MAX, -E2BIG, "limit");
    REFUSED(lines[2].offset = 15, -EINVAL, "not sorted");
    REFUSED(lines[3].offset = 96, -EINVAL, "offset 96 of 96");
    REFUSED(lines[0].inline_call = 3, -EINVAL, "call 3 of 2");
    REFUSED(calls[1].name = NULL, -EINVAL, "call 2 has no name");
    REFUSED(calls[0].parent = 1, -EINVAL, "before its parent");
    REFUSED(code.eh_frame_size -= 2, -EINVAL, "CIE or an FDE");
    REFUSED(code.eh_frame_size = test_frames_start().size, -EINVAL, "covers none");
    assert_int_equal(jitscope_code_load(fixture.agent, NULL), -EINVAL);
    assert_int_equal(load(NULL, 0, 8), -EINVAL);
    assert_int_equal(jitscope_code_move(fixture.agent, memory + 1, memory + 100), -ENOENT);
    assert_int_equal(jitscope_code_move(fixture.agent, memory, (void *)(UINTPTR_MAX - 3)), -EINVAL);
    assert_int_equal(jitscope_code_unload(fixture.agent, memory + 1), -ENOENT);
    assert_int_equal(jitscope_agent_enable(fixture.agent, JITSCOPE_SINK_GDB | JITSCOPE_SINK_RUN), -EINVAL);
    assert_true(fixture.watcher.loads == 1 && fixture.watcher.moves == 0 && fixture.watcher.unloads == 0);
}

static void inlining_is_limited_in_depth(void **state) {
    (void)state;
    enum { LIMIT = 1024 };
    static struct jitscope_inline_call calls[LIMIT + 1];
    for (uint32_t i = 0; i <= LIMIT; i++)
        calls[i] = (struct jitscope_inline_call){.name = "deep", .parent = i};
    struct sample sample;
    sample_fill(&sample, memory);
    sample.code.inline_calls = calls;
    sample.code.inline_call_count = LIMIT + 1;
    assert_int_equal(jitscope_code_load(fixture.agent, &sample.code), -E2BIG);
    calls[LIMIT].parent = 0;
    assert_int_equal(jitscope_code_load(fixture.agent, &sample.code), 0);
}

static void structs_of_other_releases_work(void **state) {
    (void)state;
    struct {
        struct jitscope_code code;
        uint64_t future;
    } later = {.code = {.struct_size = sizeof later, .name = "f", .start = memory, .size = 8}, .future = 1};
    assert_int_equal(jitscope_code_load(fixture.agent, &later.code), -E2BIG);
    later.future = 0;
    assert_int_equal(jitscope_code_load(fixture.agent, &later.code), 0);
    later.code.struct_size = offsetof(struct jitscope_code, line_count);
    later.code.line_count = SIZE_MAX;
    assert_int_equal(jitscope_code_load(fixture.agent, &later.code), 0);
}

/* The same changes are made to a plain array, in which each byte holds its function's entry offset plus 1. */
static void listeners_follow_random_changes(void **state) {
    (void)state;
    enum { SIZE = 24, STEPS = 5000 };
    static size_t model[MEMORY_SIZE];
    uint64_t seed = 1;
    for (int step = 0; step < STEPS; step++) {
        size_t from = test_random(&seed) % (MEMORY_SIZE - SIZE),
               to = test_random(&seed) % (MEMORY_SIZE - SIZE);
        from = model[from] ? model[from] - 1 : from;
        bool known = model[from], unloads = known && test_random(&seed) % 2;
        if (unloads)
            assert_int_equal(jitscope_code_unload(fixture.agent, memory + from), 0);
        else if (known)
            assert_int_equal(jitscope_code_move(fixture.agent, memory + from, memory + to), 0);
        else
            assert_int_equal(load(fixture.agent, to, SIZE), 0);
        size_t gone[] = {model[from], unloads ? 0 : model[to], unloads ? 0 : model[to + SIZE - 1]};
        for (size_t i = 0; i < sizeof gone / sizeof *gone; i++)
            if (gone[i])
                memset(&model[gone[i] - 1], 0, SIZE * sizeof *model);
        for (size_t i = 0; i < SIZE && !unloads; i++)
            model[to + i] = to + 1;
    }
    static struct watcher late;
    add(fixture.agent, listener_for(&late), NULL);
    assert_memory_equal(late.owners, fixture.watcher.owners, sizeof late.owners);
    for (size_t i = 0; i < MEMORY_SIZE; i++)
        assert_int_equal(!late.owners[i], !model[i]);
}

static void only_a_keeping_agent_remembers_while_nothing_listens(void **state) {
    (void)state;
    for (uint64_t keeps = 0; keeps <= JITSCOPE_AGENT_KEEP_CODE; keeps++) {
        struct jitscope_agent *agent = open_agent(keeps);
        struct watcher watcher = {0};
        uint64_t id;
        assert_int_equal(!jitscope_agent_wants(agent), !keeps);
        assert_int_equal(load(agent, 0, 0), -EINVAL);
        assert_int_equal(load(agent, 0, 8), 0);
        assert_int_equal(load(fixture.agent, 0, 8), 0);
        add(agent, listener_for(&watcher), &id);
        assert_int_equal(watcher.loads, keeps);
        assert_true(watcher.last_time <= fixture.watcher.last_time);

        assert_int_equal(load(agent, 8, 8), 0);
        assert_int_equal(jitscope_listener_remove(agent, id), 0);
        assert_int_equal(jitscope_listener_remove(agent, id), -ENOENT);
        assert_int_equal(jitscope_code_unload(agent, memory + 8), 0);
        watcher = (struct watcher){0};
        add(agent, listener_for(&watcher), NULL);
        jitscope_agent_close(agent);
        assert_true(watcher.loads == keeps && watcher.unloads == keeps && watcher.closes == 1);
    }
}

static void a_failing_listener_is_closed_and_logged_once(void **state) {
    (void)state;
    struct watcher failing = {.answer = -ENOSPC};
    struct jitscope_listener listener = listener_for(&failing);
    listener.wants = JITSCOPE_WANT_LINES;
    add(fixture.agent, listener, NULL);
    assert_int_equal(jitscope_agent_wants(fixture.agent), JITSCOPE_WANT_NAMES | JITSCOPE_WANT_LINES);
    errno = ERANGE;
    assert_int_equal(load(fixture.agent, 0, 8) | load(fixture.agent, 8, 8), 0);
    assert_int_equal(errno, ERANGE);
    assert_true(failing.loads == 1 && failing.closes == 1 && fixture.watcher.loads == 2 &&
                fixture.messages == 1);
    assert_string_equal(fixture.message, "the watcher failed and is now off: No space left on device");
    assert_int_equal(jitscope_agent_wants(fixture.agent), JITSCOPE_WANT_NAMES);
    assert_int_equal(jitscope_listener_add(fixture.agent, &listener, NULL), -ENOSPC);
    assert_int_equal(failing.closes, 1);
}

static int call_back(void *result, const struct jitscope_event *event) {
    (void)event;
    *(int *)result = load(fixture.agent, 100, 8);
    return 0;
}

static void a_call_from_a_callback_is_refused(void **state) {
    (void)state;
    static int result;
    add(fixture.agent,
        (struct jitscope_listener){sizeof(struct jitscope_listener), .context = &result,
                                   .code_load = call_back},
        NULL);
    assert_int_equal(load(fixture.agent, 0, 8), 0);
    assert_int_equal(result, -EDEADLK);
}

static int watch_image(void *context, const struct jitscope_event *event) {
    struct watcher *watcher = context;
    watcher->images++;
    watcher->contradictions += strcmp(event->image->sections[0].name, ".text") != 0;
    return 0;
}

static int fail_to_list(void *context, const struct jitscope_code **functions_out, size_t *count_out) {
    (void)context, (void)functions_out, (void)count_out;
    return -ENOEXEC;
}

static void images_go_whole_or_as_functions(void **state) {
    (void)state;
    static struct watcher whole;
    struct jitscope_listener listener = listener_for(&whole);
    listener.image_load = listener.image_unload = watch_image;
    add(fixture.agent, listener, NULL);
    struct sample sample;
    sample_fill(&sample, memory);
    assert_int_equal(jitscope_image_load(fixture.agent, &sample.image), 0);
    assert_int_equal(jitscope_image_load(fixture.agent, &sample.image), -EEXIST);
    assert_int_equal(jitscope_code_unload(fixture.agent, memory), -ENOENT);
    assert_int_equal(jitscope_image_unload(fixture.agent, sample.image.key), 0);
    assert_int_equal(jitscope_image_unload(fixture.agent, sample.image.key), -ENOENT);
    assert_true(fixture.watcher.loads == 1 && fixture.watcher.unloads == 1 && whole.images == 2 &&
                !whole.loads);

    sample.image.list_functions = fail_to_list;
    assert_int_equal(jitscope_image_load(fixture.agent, &sample.image), -ENOEXEC);
    assert_int_equal(jitscope_listener_remove(fixture.agent, fixture.listener), 0);
    assert_int_equal(jitscope_image_load(fixture.agent, &sample.image), 0);
    sample.section.type = SHT_PROGBITS; /* and so larger than the file */
    assert_int_equal(jitscope_image_load(fixture.agent, &sample.image), -EINVAL);
    assert_true(whole.images == 3 && !whole.contradictions);
}

enum { THREADS = 4, ROUNDS = 2000, SHARE = MEMORY_SIZE / THREADS };

/* Returns NULL if every call worked. */
static void *churn(void *start) {
    size_t offset = (size_t)((uint8_t *)start - memory);
    struct jitscope_options options = {.struct_size = sizeof options, .sinks = JITSCOPE_SINK_GDB};
    int result = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct jitscope_agent *own = NULL;
        if (round % 100 == 0)
            result |= jitscope_agent_open(&options, &own) | load(own, offset, 8);
        result |= load(fixture.agent, offset, 8);
        result |= jitscope_code_move(fixture.agent, start, memory + offset + 4);
        result |= jitscope_code_unload(fixture.agent, memory + offset + 4);
        jitscope_agent_close(own);
    }
    return result ? start : NULL;
}

static void threads_share_agents_while_the_process_forks(void **state) {
    (void)state;
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, churn, memory + i * SHARE);
    for (int i = 0; i < 5; i++) {
        pid_t child = fork();
        if (!child)
            _exit(jitscope_code_unload(fixture.agent, memory + 100) != -ENOENT ||
                  fixture.watcher.contradictions);
        int status;
        assert_true(waitpid(child, &status, 0) == child && status == 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        void *failed;
        pthread_join(threads[i], &failed);
        assert_null(failed);
    }
    assert_true(fixture.watcher.moves == THREADS * ROUNDS && fixture.watcher.unloads == THREADS * ROUNDS);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(bad_descriptions_change_nothing),
        TEST(inlining_is_limited_in_depth),
        TEST(structs_of_other_releases_work),
        TEST(listeners_follow_random_changes),
        TEST(only_a_keeping_agent_remembers_while_nothing_listens),
        TEST(a_failing_listener_is_closed_and_logged_once),
        TEST(a_call_from_a_callback_is_refused),
        TEST(images_go_whole_or_as_functions),
        TEST(threads_share_agents_while_the_process_forks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
