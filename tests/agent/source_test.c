/* Both ends of the channel in one process, with a recorder that only counts. */
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/sample.h"
#include "base/clock.h"
#include "format/profiler/channel.h"
#include "profiler/recorder/source.h"
#include "support/unit.h"

extern const struct jitscope_source_type jitscope_channel_source;

enum { BIG = 1 << 16 };
static uint8_t memory[2 * BIG];

static struct fixture {
    void *source;
    struct jitscope_agent *agent;
    uint64_t loads, moves, unloads, objects;
    uint64_t time, addresses[2]; /* of the last load or move */
    char note[512];
} seen;

void jitscope_environment_set(struct jitscope_environment *environment, const char *name, const char *value) {
    (void)environment;
    setenv(name, value, true);
}

void jitscope_recorder_watch(struct jitscope_recorder *recorder, int fd) {
    (void)recorder, (void)fd;
}

void jitscope_recorder_note(struct jitscope_recorder *recorder, const char *format, ...) {
    (void)recorder;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(seen.note, sizeof seen.note, format, arguments);
    va_end(arguments);
}

uint64_t jitscope_recorder_load_code(struct jitscope_recorder *recorder, const struct jitscope_stamp *stamp,
                                     const struct jitscope_code *code,
                                     const struct jitscope_compiler_info *info) {
    (void)recorder;
    assert_null(info);
    assert_int_equal(stamp->pid, getpid());
    seen.time = stamp->time;
    seen.addresses[0] = code->ranges[0].address;
    return ++seen.loads;
}

void jitscope_recorder_move_code(struct jitscope_recorder *recorder, const struct jitscope_stamp *stamp,
                                 uint64_t id, const uint64_t *addresses, size_t count) {
    (void)recorder, (void)stamp;
    assert_in_range(id, 1, seen.loads);
    memcpy(seen.addresses, addresses, count * sizeof *addresses);
    seen.moves++;
}

uint64_t jitscope_recorder_load_object(struct jitscope_recorder *recorder, const struct jitscope_stamp *stamp,
                                       const char *name, const struct jitscope_object *object) {
    (void)recorder, (void)stamp;
    assert_string_equal(name, "digest");
    assert_int_equal(object->sections[0].address, (uintptr_t)memory);
    return ++seen.objects;
}

void jitscope_recorder_unload(struct jitscope_recorder *recorder, const struct jitscope_stamp *stamp,
                              uint64_t id) {
    (void)recorder, (void)stamp, (void)id;
    seen.unloads++;
}

static int set_up(void **state) {
    (void)state;
    seen = (struct fixture){.source = jitscope_channel_source.create(NULL)};
    return jitscope_agent_open(
        &(struct jitscope_options){sizeof(struct jitscope_options), .excluded_sinks = UINT32_MAX},
        &seen.agent);
}

static int tear_down(void **state) {
    (void)state;
    jitscope_agent_close(seen.agent);
    if (seen.source)
        jitscope_channel_source.destroy(seen.source);
    return 0;
}

static void launch(void) {
    jitscope_channel_source.prepare(seen.source, NULL);
    assert_int_equal(jitscope_agent_enable(seen.agent, JITSCOPE_SINK_RUN), 0);
}

static void poll_source(void) {
    jitscope_channel_source.poll(seen.source, 0);
}

/* Each load replaces the one before. */
static void load_big(int count) {
    struct jitscope_code code = {
        .struct_size = sizeof code, .name = "big", .start = memory + BIG, .size = BIG};
    while (count--)
        assert_int_equal(jitscope_code_load(seen.agent, &code), 0);
}

/* The writer's own mapping of its one segment. */
static struct jitscope_channel_header *find_segment(const char *name, size_t *size_out) {
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512], *end = line;
    uint64_t start = 0;
    while (!start && fgets(line, sizeof line, maps))
        if (strstr(line, name) && strstr(line, "rw-s"))
            start = strtoull(line, &end, 16);
    fclose(maps);
    assert_int_not_equal(start, 0);
    *size_out = strtoull(end + 1, NULL, 16) - start;
    return (void *)(uintptr_t)start;
}

static void every_kind_of_event_arrives(void **state) {
    (void)state;
    struct sample sample;
    sample_fill(&sample, memory);
    launch();
    assert_int_equal(
        jitscope_code_load(seen.agent, &sample.code) | jitscope_code_move(seen.agent, memory, memory + 8) |
            jitscope_code_unload(seen.agent, memory + 8) | jitscope_image_load(seen.agent, &sample.image) |
            jitscope_image_unload(seen.agent, sample.image.key),
        0);
    poll_source();
    assert_true(seen.loads == 1 && seen.moves == 1 && seen.objects == 1 && seen.unloads == 2 && !*seen.note);
    assert_int_equal(seen.addresses[1], sample.ranges[1].address + 8);
}

static void a_flood_is_read_in_parts_and_in_full(void **state) {
    (void)state;
    launch();
    load_big(300);
    poll_source();
    assert_in_range(seen.loads, 1, 299);
    jitscope_channel_source.process_ended(seen.source, &(struct jitscope_process){.pid = getpid()},
                                          jitscope_clock_now(), true);
    assert_true(seen.loads == 300 && seen.unloads == 299 && !*seen.note);
}

static void an_exec_that_is_heard_of_late_spares_the_new_program(void **state) {
    (void)state;
    uint64_t exec_time = jitscope_clock_now() - 1;
    launch();
    jitscope_channel_source.process_ended(seen.source, &(struct jitscope_process){.pid = getpid()}, exec_time,
                                          false);
    load_big(1);
    poll_source();
    assert_int_equal(seen.loads, 1);
}

static void a_dead_recorder_turns_the_sink_off(void **state) {
    (void)state;
    launch();
    jitscope_channel_source.destroy(seen.source);
    seen.source = NULL;
    load_big(2);
    assert_int_equal(jitscope_agent_sinks(seen.agent), 0);
    assert_int_equal(jitscope_agent_enable(seen.agent, JITSCOPE_SINK_RUN), -ENODEV);
}

static void a_sender_without_the_secret_is_ignored(void **state) {
    (void)state;
    jitscope_channel_source.prepare(seen.source, NULL);
    char address[128];
    int length = snprintf(address, sizeof address, "%s", getenv(JITSCOPE_CHANNEL_VARIABLE));
    address[length - 1] = 'x';
    setenv(JITSCOPE_CHANNEL_VARIABLE, address, true);
    assert_int_equal(jitscope_agent_enable(seen.agent, JITSCOPE_SINK_RUN), 0);
    load_big(1);
    poll_source();
    assert_int_equal(seen.loads, 0);
}

static void damage_costs_only_what_follows_it(void **state) {
    (void)state;
    struct sample sample;
    size_t size;
    sample_fill(&sample, memory);
    launch();
    assert_int_equal(jitscope_code_load(seen.agent, &sample.code), 0);
    struct jitscope_channel_header *header = find_segment("jitscope-run", &size);
    header->end += 100;
    poll_source();
    assert_int_equal(seen.loads, 1);
    assert_non_null(strstr(seen.note, "expected a whole record at offset"));
}

static void a_later_version_is_named(void **state) {
    (void)state;
    size_t size;
    launch();
    find_segment("jitscope-run", &size)->version++;
    poll_source();
    assert_non_null(strstr(seen.note, "a newer jitscope is needed"));
}

static void a_late_recorder_gets_the_live_code_and_then_keeps_up(void **state) {
    (void)state;
    struct sample sample;
    size_t size;
    sample_fill(&sample, memory);
    assert_int_equal(jitscope_agent_enable(seen.agent, JITSCOPE_SINK_ATTACH), 0);
    assert_int_equal(
        jitscope_code_load(seen.agent, &sample.code) | jitscope_code_move(seen.agent, memory, memory + 8), 0);
    uint64_t moved = jitscope_clock_now();
    load_big(1000);
    struct jitscope_channel_header *header = find_segment(JITSCOPE_CHANNEL_KEPT_NAME, &size);
    assert_true(size < 200 * BIG);
    const struct jitscope_channel_prefix *first = (const void *)(header + 1);
    assert_true(first->entry == (uintptr_t)memory + 8 && first->time <= moved);

    jitscope_channel_source.attached(seen.source, &(struct jitscope_process){.pid = getpid()});
    poll_source();
    assert_true(seen.loads - seen.unloads == 2 && seen.moves == 0);
    uint64_t loads = seen.loads;
    for (int i = 0; i < 30; i++) {
        load_big(10);
        poll_source();
    }
    poll_source();
    assert_true(seen.loads == loads + 300 && seen.loads - seen.unloads == 2 && !*seen.note);

    load_big(400);
    poll_source();
    poll_source();
    assert_non_null(strstr(seen.note, "fell behind"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_kind_of_event_arrives),
        TEST(a_flood_is_read_in_parts_and_in_full),
        TEST(an_exec_that_is_heard_of_late_spares_the_new_program),
        TEST(a_dead_recorder_turns_the_sink_off),
        TEST(a_sender_without_the_secret_is_ignored),
        TEST(damage_costs_only_what_follows_it),
        TEST(a_later_version_is_named),
        TEST(a_late_recorder_gets_the_live_code_and_then_keeps_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
