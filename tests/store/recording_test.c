/* What is written comes back named by address and time. Times here are in milliseconds. */
#include "support/unit.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "profiler/store/writer.h"

enum { PID = 5, ADDRESS = 0x1000, SIZE = 0x100, START = 1000, MOST_SAMPLES = 16 };

static int fd;
static struct jitscope_writer *writer;
static struct jitscope_recording *recording;
static struct jitscope_buffer file, text;

/* What `named_samples` last went through. */
static struct jitscope_sample samples[MOST_SAMPLES];
static const struct jitscope_frame *leaves[MOST_SAMPLES];
static size_t sample_count;

static int begin(void **state) {
    (void)state;
    fd = memfd_create("recording", 0);
    writer =
        jitscope_writer_create(fd, &(struct jitscope_recording_start){.time = START * JITSCOPE_MILLISECOND});
    return 0;
}

static int end(void **state) {
    (void)state;
    jitscope_recording_free(recording);
    recording = NULL;
    jitscope_buffer_free(&file);
    jitscope_buffer_free(&text);
    return close(fd);
}

static uint64_t at(int milliseconds) {
    return (uint64_t)(START + milliseconds) * JITSCOPE_MILLISECOND;
}

static struct jitscope_stamp by(enum jitscope_route route, int time, int uncertainty) {
    return (struct jitscope_stamp){PID, route, at(time), (uint64_t)uncertainty * JITSCOPE_MILLISECOND};
}

static uint64_t describe(struct jitscope_stamp stamp, struct jitscope_code code, uint64_t object) {
    const struct jitscope_range whole = {ADDRESS, SIZE, NULL};
    if (!code.ranges) {
        code.ranges = &whole;
        code.range_count = 1;
    }
    return jitscope_writer_code(writer, &stamp, &code, &(struct jitscope_code_extras){.object = object});
}

static uint64_t load(struct jitscope_stamp stamp, const char *name) {
    unsigned flags = stamp.route == JITSCOPE_ROUTE_PERF_MAP ? JITSCOPE_CODE_REPORTED_LATE : 0;
    return describe(stamp, (struct jitscope_code){.name = name, .flags = flags}, 0);
}

static void sample_at(int time, uint64_t address) {
    const struct jitscope_raw_frame frame = {0, address};
    jitscope_writer_sample(
        writer, &(struct jitscope_raw_sample){at(time), PID, PID, {.duration = 1}, false, &frame, 1});
}

static void finish(void) {
    assert_int_equal(jitscope_writer_finish(writer, at(5000)), 0);
    lseek(fd, 0, SEEK_SET);
    assert_int_equal(jitscope_file_read_all(fd, &file), 0);
    assert_int_equal(jitscope_recording_parse(file.data, file.size, JITSCOPE_LOAD_EVENTS, NULL, &recording),
                     0);
}

/* Each sample's innermost site as "outer:line>inner:line", with commas between. */
static const char *named_samples(void) {
    jitscope_buffer_clear(&text);
    jitscope_buffer_printf(&text, "%s", "");
    struct jitscope_sample_cursor cursor = {0};
    sample_count = 0;
    for (const struct jitscope_sample *sample;
         (sample = jitscope_recording_next_sample(recording, &cursor));) {
        const struct jitscope_site *site = &recording->sites.items[jitscope_sample_leaf(sample)];
        size_t i = sample_count++;
        samples[i] = *sample;
        leaves[i] = jitscope_site_leaf(recording, jitscope_sample_leaf(sample));
        for (uint32_t level = 0; level < site->frame_count; level++) {
            const struct jitscope_frame *frame = &recording->frames.items[site->first_frame + level];
            const char *separator = i ? "," : "";
            jitscope_buffer_printf(&text, "%s%s", level ? ">" : separator,
                                   recording->functions.items[frame->function].name);
            if (frame->line)
                jitscope_buffer_printf(&text, "@%s:%u", frame->file, frame->line);
        }
    }
    return (const char *)text.data;
}

static void events_may_arrive_after_their_samples(void **state) {
    (void)state;
    for (int time = 5; time < 40; time += 10)
        sample_at(time, ADDRESS);
    jitscope_writer_flush(writer);
    uint64_t second = load(by(JITSCOPE_ROUTE_JITDUMP, 20, 0), "second");
    load(by(JITSCOPE_ROUTE_JITDUMP, 10, 0), "first");
    struct jitscope_stamp later = by(JITSCOPE_ROUTE_JITDUMP, 30, 0);
    jitscope_writer_unload(writer, &later, second);
    finish();
    assert_string_equal(named_samples(), "[unknown],first,second,[unknown]");
    assert_int_equal(recording->events.count, 3);
}

static void inlined_calls_in_several_ranges_survive_a_move(void **state) {
    (void)state;
    const struct jitscope_range ranges[] = {{ADDRESS, 16, NULL}, {0x9000, 16, NULL}};
    const struct jitscope_inline_call calls[] = {{"middle", "b.c", 10, 0, NULL, 3, 0},
                                                 {"inner", NULL, 20, 1, NULL, 12, 0}};
    const struct jitscope_line rows[] = {{0, 2, 0, 0, NULL}, {20, 21, 0, 2, NULL}};
    struct jitscope_code code = {.name = "outer",
                                 .file = "a.c",
                                 .ranges = ranges,
                                 .range_count = 2,
                                 .lines = rows,
                                 .line_count = 2,
                                 .inline_calls = calls,
                                 .inline_call_count = 2};
    uint64_t id = describe(by(JITSCOPE_ROUTE_LIBRARY, 0, 0), code, 0);
    struct jitscope_stamp later = by(JITSCOPE_ROUTE_LIBRARY, 10, 0);
    jitscope_writer_move(writer, &later, id, (const uint64_t[]){0x2000, 0x3000}, 2);
    sample_at(1, 0x9003);
    sample_at(11, 0x3004);
    sample_at(12, 0x9004);
    finish();
    assert_string_equal(named_samples(), "outer@a.c:2,outer@a.c:3>middle@b.c:12>inner@b.c:21,[unknown]");
}

static void a_map_line_is_doubted_only_within_its_span(void **state) {
    (void)state;
    load(by(JITSCOPE_ROUTE_PERF_MAP, 10, 1), "old");
    load(by(JITSCOPE_ROUTE_PERF_MAP, 30, 10), "new");
    load(by(JITSCOPE_ROUTE_PERF_MAP, 50, 10), "new");
    for (int time = 5; time < 50; time += 10)
        sample_at(time, ADDRESS);
    finish();
    assert_string_equal(named_samples(), "old,old,[ambiguous: new | old],new,new");
}

static void namesakes_at_one_address_are_doubted_too(void **state) {
    (void)state;
    load(by(JITSCOPE_ROUTE_PERF_MAP, 10, 1), "JS:* /src/a.js:9:1");
    load(by(JITSCOPE_ROUTE_PERF_MAP, 30, 10), "JS:* /src/a.js:2:1");
    sample_at(25, ADDRESS);
    finish();
    assert_string_equal(named_samples(), "[ambiguous: (anonymous)@a.js:2 | (anonymous)@a.js:9]");
}

static void duplicates_count_once_with_the_richer_description_and_the_better_time(void **state) {
    (void)state;
    const struct jitscope_line row = {.line = 7, .file = "f.c"};
    load(by(JITSCOPE_ROUTE_JITDUMP, 0, 0), "earlier");
    load(by(JITSCOPE_ROUTE_JITDUMP, 12, 0), "_Z1fv");
    load(by(JITSCOPE_ROUTE_PERF_MAP, 900, 900), "_Z1fv");
    struct jitscope_stamp polled = by(JITSCOPE_ROUTE_GDB, 20, 10), gone = by(JITSCOPE_ROUTE_GDB, 30, 0);
    uint64_t object = jitscope_writer_object(writer, &polled, "object", 1, NULL, 0);
    describe(polled, (struct jitscope_code){.name = "f()", .lines = &row, .line_count = 1}, object);
    jitscope_writer_unload(writer, &gone, object);
    sample_at(11, ADDRESS);
    sample_at(13, ADDRESS);
    sample_at(31, ADDRESS);
    finish();
    assert_string_equal(named_samples(), "earlier,f()@f.c:7,[unknown]");
    assert_int_equal(recording->compilations.count, 2);
}

static void a_map_goes_on_where_its_dump_was_lost(void **state) {
    (void)state;
    load(by(JITSCOPE_ROUTE_JITDUMP, 10, 0), "in_both");
    load(by(JITSCOPE_ROUTE_PERF_MAP, 11, 1), "in_both");
    load(by(JITSCOPE_ROUTE_PERF_MAP, 20, 1), "only_in_map");
    sample_at(15, ADDRESS);
    sample_at(25, ADDRESS);
    finish();
    assert_string_equal(named_samples(), "in_both,only_in_map");
}

static void tiers_are_one_function_and_namesakes_are_not(void **state) {
    (void)state;
    const char *const symbols[] = {"JS:~f /a.js:1:1", "JS:*f /a.js:1:1", "JS:*f /a.js:9:1",
                                   "JS:*f /b.js:1:1"};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(symbols); i++)
        load(by(JITSCOPE_ROUTE_JITDUMP, (int)i, 0), symbols[i]);
    finish();
    assert_int_equal(recording->functions.count, 3);
    assert_int_equal(recording->compilations.items[0].function, recording->compilations.items[1].function);
    assert_string_equal(recording->compilations.items[1].tier, "optimised");
}

static void a_sample_keeps_its_state_and_its_duration(void **state) {
    (void)state;
    const struct jitscope_measure measures[] = {{JITSCOPE_STATE_USER, 1428571, 0},
                                                {JITSCOPE_STATE_WAITING, 3600 * JITSCOPE_SECOND, 0},
                                                {JITSCOPE_STATE_RUNNABLE, 1, 0},
                                                {JITSCOPE_STATE_KERNEL, 50000, 0}};
    const struct jitscope_raw_frame frame = {0, ADDRESS};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(measures); i++)
        jitscope_writer_sample(
            writer, &(struct jitscope_raw_sample){at(1), PID, PID, measures[i], i == 1, &frame, 1});
    finish();
    named_samples();
    assert_int_equal(sample_count, JITSCOPE_COUNT_OF(measures));
    for (size_t i = 0; i < sample_count; i++) {
        assert_int_equal(samples[i].measure.state, measures[i].state);
        assert_int_equal(samples[i].measure.duration, measures[i].duration);
        assert_int_equal(samples[i].cut_short, i == 1);
    }
}

static void sample_function(const char *name, const char *module, struct jitscope_code_extras extras) {
    const struct jitscope_range range = {ADDRESS, SIZE, NULL};
    struct jitscope_code code = {.name = name, .module = module, .ranges = &range, .range_count = 1};
    struct jitscope_raw_frame frame = {
        jitscope_writer_code(writer, &(struct jitscope_stamp){0}, &code, &extras), 0};
    jitscope_writer_sample(writer,
                           &(struct jitscope_raw_sample){at(0), PID, PID, {.duration = 1}, false, &frame, 1});
}

static void a_frame_knows_its_kind_and_its_owner(void **state) {
    (void)state;
    sample_function("main", "/usr/bin/app", (struct jitscope_code_extras){0});
    sample_function("Scavenge", "/usr/bin/node", (struct jitscope_code_extras){0});
    sample_function("schedule", "[kernel]", (struct jitscope_code_extras){.flags = JITSCOPE_CODE_IS_KERNEL});
    sample_function("f", "/usr/bin/node",
                    (struct jitscope_code_extras){.flags = JITSCOPE_CODE_IS_INTERPRETED});
    const char *const symbols[] = {"JS:*g /a.js:1:1", "JS:~g /a.js:1:1", "Builtin:ArrayPush"};
    for (int i = 0; i < (int)JITSCOPE_COUNT_OF(symbols); i++) {
        load(by(JITSCOPE_ROUTE_JITDUMP, i, 0), symbols[i]);
        sample_at(i, ADDRESS);
    }
    finish();
    const struct {
        enum jitscope_frame_kind kind;
        enum jitscope_frame_owner owner;
    } expected[] = {
        {JITSCOPE_FRAME_NATIVE, JITSCOPE_OWNER_PROGRAM}, {JITSCOPE_FRAME_NATIVE, JITSCOPE_OWNER_RUNTIME},
        {JITSCOPE_FRAME_KERNEL, JITSCOPE_OWNER_RUNTIME}, {JITSCOPE_FRAME_INTERPRETED, JITSCOPE_OWNER_PROGRAM},
        {JITSCOPE_FRAME_JIT, JITSCOPE_OWNER_PROGRAM},    {JITSCOPE_FRAME_INTERPRETED, JITSCOPE_OWNER_PROGRAM},
        {JITSCOPE_FRAME_JIT, JITSCOPE_OWNER_RUNTIME},
    };
    assert_string_equal(named_samples(), "main,Scavenge,schedule,f,g,g,Builtin:ArrayPush");
    for (size_t i = 0; i < sample_count; i++) {
        assert_int_equal(leaves[i]->kind, expected[i].kind);
        assert_int_equal(leaves[i]->owner, expected[i].owner);
    }
}

static void a_place_keeps_what_a_compiler_needs(void **state) {
    (void)state;
    const struct jitscope_range range = {ADDRESS, SIZE, NULL};
    const struct jitscope_inline_call call = {"inner()", "b.h", 10, 0, NULL, 3, 17};
    const struct jitscope_line rows[] = {{0, 2, 5, 0, NULL}, {8, 11, 9, 1, NULL}};
    const struct jitscope_discriminator_row discriminators[] = {{4, 2}, {12, 0}};
    struct jitscope_compiler_info info = {"_Z5outerv", &(struct jitscope_call_info){"_Z5innerv", 6, 0},
                                          discriminators, .row_count = 2};
    struct jitscope_code code = {.name = "outer()",
                                 .file = "a.cpp",
                                 .ranges = &range,
                                 .range_count = 1,
                                 .lines = rows,
                                 .line_count = 2,
                                 .inline_calls = &call,
                                 .inline_call_count = 1};
    struct jitscope_stamp stamp = by(JITSCOPE_ROUTE_LIBRARY, 0, 0);
    jitscope_writer_code(writer, &stamp, &code,
                         &(struct jitscope_code_extras){.info = &info, .build_id = "c0ffee"});
    for (int offset = 0; offset < 16; offset += 4)
        sample_at(1, ADDRESS + offset);
    finish();
    named_samples();
    const uint32_t expected[][2] = {{5, 0}, {5, 2}, {9, 2}, {9, 0}};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(expected); i++) {
        assert_int_equal(leaves[i]->column, expected[i][0]);
        assert_int_equal(leaves[i]->discriminator, expected[i][1]);
    }
    const struct jitscope_frame *inner = leaves[3], *outer = inner - 1;
    assert_int_equal(outer->column, 17);
    assert_int_equal(outer->discriminator, 6);
    assert_string_equal(recording->functions.items[outer->function].linkage_name, "_Z5outerv");
    assert_string_equal(recording->functions.items[inner->function].linkage_name, "_Z5innerv");
    assert_string_equal(recording->compilations.items[0].build_id, "c0ffee");
}

static void a_cut_or_a_flipped_bit_never_gives_a_wrong_name(void **state) {
    (void)state;
    const char *const names[] = {"a", "b", "c"};
    for (int i = 0; i < 3; i++) {
        load(by(JITSCOPE_ROUTE_JITDUMP, 10 * i, 0), names[i]);
        sample_at(10 * i + 1, ADDRESS);
        jitscope_writer_flush(writer);
    }
    finish();
    for (size_t damage = 0; damage < 2 * file.size; damage++) {
        size_t offset = damage / 2, size = damage % 2 ? file.size : offset;
        file.data[offset] ^= 4;
        jitscope_recording_free(recording);
        recording = NULL;
        int result = jitscope_recording_parse(file.data, size, 0, NULL, &recording);
        file.data[offset] ^= 4;
        if (result < 0)
            continue;
        assert_non_null(strstr("a,b,c|a,c", named_samples()));
        for (size_t i = 0; i < sample_count; i++)
            assert_int_equal(text.data[2 * i], 'a' + samples[i].time / (10 * JITSCOPE_MILLISECOND));
        assert_true(sample_count == 3 || recording->notes.count > 0);
    }
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)
    const struct CMUnitTest tests[] = {
        TEST(events_may_arrive_after_their_samples),
        TEST(inlined_calls_in_several_ranges_survive_a_move),
        TEST(a_map_line_is_doubted_only_within_its_span),
        TEST(namesakes_at_one_address_are_doubted_too),
        TEST(duplicates_count_once_with_the_richer_description_and_the_better_time),
        TEST(a_map_goes_on_where_its_dump_was_lost),
        TEST(tiers_are_one_function_and_namesakes_are_not),
        TEST(a_sample_keeps_its_state_and_its_duration),
        TEST(a_frame_knows_its_kind_and_its_owner),
        TEST(a_place_keeps_what_a_compiler_needs),
        TEST(a_cut_or_a_flipped_bit_never_gives_a_wrong_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
