/* Each producer's quirks, and damage, in jitdumps made here. */
#include "support/unit.h"

#include <elf.h>
#include <unistd.h>

#include "base/file.h"
#include "format/profiler/code.h"
#include "format/profiler/jitdump.h"
#include "profiler/session/jitdump_file.h"

enum { BASE = 0x10000, SIZE = 0x100, BIAS = 0x40, PAD_OFFSET = 16 };

static const struct jitscope_jitdump_stamp stamp = {.time = 1000, .pid = 77, .tid = 77};
static struct jitscope_buffer dump;
static struct jitscope_recording *recording;

static int begin_dump(void **state) {
    (void)state;
    jitscope_jitdump_write_header(&dump, &stamp, EM_X86_64);
    return 0;
}

static int end_dump(void **state) {
    (void)state;
    jitscope_buffer_free(&dump);
    jitscope_recording_free(recording);
    recording = NULL;
    return 0;
}

static void claim_to_be_v8(void) {
    const uint32_t pad = 0xdeadbeef;
    jitscope_buffer_patch(&dump, PAD_OFFSET, &pad, sizeof pad);
}

struct row {
    int offset;
    uint32_t line;
    uint32_t column;
};

static void add_lines(uint64_t address, const char *file, const struct row *rows, size_t count) {
    jitscope_buffer_u32(&dump, JITSCOPE_JITDUMP_LINES);
    jitscope_buffer_u32(&dump, (uint32_t)(32 + count * (17 + strlen(file))));
    jitscope_buffer_u64(&dump, stamp.time);
    jitscope_buffer_u64(&dump, address);
    jitscope_buffer_u64(&dump, count);
    for (size_t i = 0; i < count; i++) {
        jitscope_buffer_u64(&dump, address + (uint64_t)rows[i].offset);
        jitscope_buffer_u32(&dump, rows[i].line);
        jitscope_buffer_u32(&dump, rows[i].column);
        jitscope_buffer_string(&dump, file);
    }
}

#define ADD_LINES(address, file, ...)                                                                        \
    add_lines(address, file, (const struct row[]){__VA_ARGS__},                                              \
              JITSCOPE_COUNT_OF(((const struct row[]){__VA_ARGS__})))

static void add_load(uint64_t address, const char *name) {
    jitscope_jitdump_write_load(&dump, &stamp, name, &(struct jitscope_range){address, SIZE, NULL}, address);
}

static void load_as(const char *path) {
    struct jitscope_output output;
    assert_int_equal(jitscope_output_open(path, NULL, &output), 0);
    fwrite(dump.data, 1, dump.size, output.stream);
    assert_int_equal(jitscope_output_commit(&output, NULL), 0);
    jitscope_recording_free(recording);
    assert_int_equal(jitscope_jitdump_file_load(path, JITSCOPE_LOAD_ALL_DETAILS, NULL, &recording), 0);
    unlink(path);
}

static const struct jitscope_code *code_of(size_t compilation) {
    assert_true(compilation < recording->compilations.count);
    return &recording->compilations.items[compilation].details->code;
}

static uint32_t line_at(size_t compilation, uint32_t offset) {
    const struct jitscope_line *row = jitscope_code_line_at(code_of(compilation), offset);
    return row ? row->line : 0;
}

static void llvm_is_known_by_its_folder(void **state) {
    (void)state;
    ADD_LINES(BASE, "a.c", {BIAS, 1, 0}, {BIAS + 16, 2, 0});
    add_load(BASE, "f");
    load_as("./llvm-IR-jit-1.dump");
    assert_int_equal(line_at(0, 16), 2);
    load_as("unknown.dump");
    assert_int_equal(line_at(0, 16), 0);
    assert_int_equal(line_at(0, BIAS + 16), 2);
}

static void true_addresses_overrule_the_producers_reputation(void **state) {
    (void)state;
    ADD_LINES(BASE, "a.c", {0, 1, 0}, {BIAS + 16, 2, 0});
    add_load(BASE, "f");
    load_as("./llvm-IR-jit-2.dump");
    assert_int_equal(line_at(0, 16), 1);
}

static void rows_find_their_load_by_address(void **state) {
    (void)state;
    ADD_LINES(BASE, "a.c", {0, 10, 0});
    ADD_LINES(BASE + SIZE, "b.c", {0, 20, 0});
    add_load(BASE + 2 * SIZE, "without_lines");
    add_load(BASE, "f");
    add_load(BASE + SIZE, "g");
    add_load(BASE, "reuses_the_address");
    load_as("jitlink.dump");
    const uint32_t expected[] = {0, 10, 20, 0};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(expected); i++)
        assert_int_equal(line_at(i, 0), expected[i]);
}

static void rows_outside_the_code_or_out_of_order(void **state) {
    (void)state;
    ADD_LINES(BASE, "a.erl", {-8, 1, 0}, {32, 3, 0}, {16, 2, 0}, {SIZE, 0, 0});
    add_load(BASE, "$a:f/0");
    load_as("erlang.dump");
    assert_string_equal(code_of(0)->name, "a:f/0");
    assert_int_equal(line_at(0, 0), 1);
    assert_int_equal(line_at(0, 16), 2);
    assert_int_equal(line_at(0, SIZE - 1), 3);
}

static void discriminators_are_kept_unless_they_are_columns(void **state) {
    (void)state;
    ADD_LINES(BASE, "/a.js", {BIAS + 32, 2, 0}, {BIAS, 1, 0}, {BIAS + 8, 2, 4}, {BIAS + 16, 3, 4});
    add_load(BASE, "JS:*f /a.js:1:1");
    load_as("./llvm-IR-jit-3.dump");
    const struct jitscope_compiler_info *info = &recording->compilations.items[0].details->info;
    const struct jitscope_discriminator_row expected[] = {{8, 4}, {32, 0}};
    assert_int_equal(info->row_count, JITSCOPE_COUNT_OF(expected));
    assert_memory_equal(info->rows, expected, sizeof expected);
    assert_int_equal(jitscope_code_line_at(code_of(0), 8)->column, 0);

    claim_to_be_v8();
    load_as("v8.dump");
    assert_int_equal(recording->compilations.items[0].details->info.row_count, 0);
    assert_int_equal(jitscope_code_line_at(code_of(0), 8)->column, 4);
}

static void v8_rows_get_their_own_script_or_no_line(void **state) {
    (void)state;
    claim_to_be_v8();
    ADD_LINES(BASE, "/lib.js", {BIAS, 7, 3});
    add_load(BASE, "JS:^inner /lib.js:6:1");
    ADD_LINES(BASE, "/app.js", {BIAS, 2, 5});
    add_load(BASE, "JS:^outer /app.js:1:1");
    ADD_LINES(BASE, "/app.js", {BIAS, 2, 5}, {BIAS + 16, 7, 3}, {BIAS + 32, 9, 9});
    add_load(BASE, "JS:*outer /app.js:1:1");
    load_as("node.dump");
    assert_int_equal(code_of(0)->line_count, 0);
    const struct jitscope_code *code = code_of(2);
    assert_string_equal(jitscope_code_line_file(code, &code->lines[0]), "/app.js");
    assert_string_equal(jitscope_code_line_file(code, &code->lines[1]), "/lib.js");
    assert_int_equal(line_at(2, 16), 7);
    assert_int_equal(line_at(2, 32), 0);
}

static void v8_names_the_script_of_the_row_before(void **state) {
    (void)state;
    claim_to_be_v8();
    add_load(BASE, "JS:~inner file:///lib.js:6:1");
    size_t start = dump.size;
    ADD_LINES(BASE, "file:///app.js", {BIAS, 1, 1}, {BIAS + 8, 7, 3}, {BIAS + 16, 8, 3}, {BIAS + 24, 2, 1},
              {BIAS + 32, 3, 1});
    const size_t row_size = 16 + sizeof "file:///app.js", first_name = start + 32 + 16 + strlen("file:///");
    for (size_t row = 2; row <= 3; row++)
        jitscope_buffer_patch(&dump, first_name + row * row_size, "lib", 3);
    add_load(BASE, "JS:o*outer file:///app.js:1:1");
    load_as("node.dump");
    const char *const expected[] = {"/app.js", "/lib.js", "/lib.js", "/app.js", "/app.js"};
    for (uint32_t i = 0; i < JITSCOPE_COUNT_OF(expected); i++)
        assert_string_equal(jitscope_code_line_file(code_of(1), jitscope_code_line_at(code_of(1), 8 * i)),
                            expected[i]);
}

static void v8_without_baseline_code_needs_two_rows_of_another_script(void **state) {
    (void)state;
    claim_to_be_v8();
    ADD_LINES(BASE, "/lib.js", {BIAS, 7, 3}, {BIAS + 1, 8, 3});
    add_load(BASE, "JS:^inner /lib.js:6:1");
    ADD_LINES(BASE, "/app.js", {BIAS, 7, 3}, {BIAS + 8, 8, 3}, {BIAS + 16, 2, 1}, {BIAS + 24, 7, 3});
    add_load(BASE, "JS:*outer /app.js:1:1");
    load_as("node.dump");
    assert_string_equal(jitscope_code_line_file(code_of(1), jitscope_code_line_at(code_of(1), 8)), "/lib.js");
    assert_int_equal(line_at(1, 16), 2);
    assert_int_equal(line_at(1, 24), 0);
}

static void maglev_keeps_its_lines_only_if_all_are_its_own(void **state) {
    (void)state;
    claim_to_be_v8();
    ADD_LINES(BASE, "/app.js", {BIAS, 2, 5});
    add_load(BASE, "JS:^f /app.js:1:1");
    ADD_LINES(BASE, "/app.js", {BIAS, 1, 1}, {BIAS + 8, 2, 5});
    add_load(BASE, "JS:+f /app.js:1:1");
    ADD_LINES(BASE, "/app.js", {BIAS, 1, 33}, {BIAS + 8, 2, 5});
    add_load(BASE, "JS:+'f /app.js:1:1");
    load_as("node.dump");
    assert_int_equal(line_at(1, 8), 2);
    assert_int_equal(code_of(2)->line_count, 0);
}

static void records_after_damage_are_kept(void **state) {
    (void)state;
    add_load(BASE, "before");
    size_t damaged = dump.size;
    add_load(BASE, "damaged");
    add_load(BASE, "after");
    const uint32_t bad_sizes[] = {0, 3, 20, 1 << 20, UINT32_MAX};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(bad_sizes); i++) {
        jitscope_buffer_patch(&dump, damaged + sizeof(uint32_t), &bad_sizes[i], sizeof(uint32_t));
        load_as("corrupt.dump");
        assert_int_equal(recording->compilations.count, 2);
        assert_string_equal(code_of(1)->name, "after");
        assert_int_equal(recording->notes.count, 1);
    }
}

static void a_record_after_damage_is_found_across_two_reads(void **state) {
    (void)state;
    enum { ONE_READ = 256 * 1024, AROUND = 30 };
    size_t header_size = dump.size;
    for (size_t start = ONE_READ - AROUND; start < ONE_READ + AROUND; start++) {
        dump.size = header_size;
        memset(jitscope_buffer_extend(&dump, start - header_size), 'x', start - header_size);
        add_load(BASE, "after");
        load_as("long-damage.dump");
        assert_int_equal(recording->compilations.count, 1);
    }
}

static void a_cut_anywhere_keeps_the_whole_records(void **state) {
    (void)state;
    add_load(BASE, "first");
    size_t whole = dump.size;
    add_load(BASE, "second");
    while (--dump.size >= whole) {
        load_as("torn.dump");
        assert_int_equal(recording->compilations.count, 1);
        assert_int_equal(recording->notes.count, dump.size > whole);
    }
}

static void a_record_larger_than_one_read(void **state) {
    (void)state;
    jitscope_jitdump_write_load(&dump, &stamp, "large", &(struct jitscope_range){BASE, 1 << 20, NULL}, 1);
    add_load(BASE, "small");
    jitscope_buffer_zeros(&dump, 1 << 20); /* room that a writer set aside */
    load_as("large.dump");
    assert_int_equal(recording->compilations.count, 2);
    assert_int_equal(recording->notes.count, 0);
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, begin_dump, end_dump)
    const struct CMUnitTest tests[] = {
        TEST(llvm_is_known_by_its_folder),
        TEST(true_addresses_overrule_the_producers_reputation),
        TEST(rows_find_their_load_by_address),
        TEST(rows_outside_the_code_or_out_of_order),
        TEST(discriminators_are_kept_unless_they_are_columns),
        TEST(v8_rows_get_their_own_script_or_no_line),
        TEST(v8_names_the_script_of_the_row_before),
        TEST(v8_without_baseline_code_needs_two_rows_of_another_script),
        TEST(maglev_keeps_its_lines_only_if_all_are_its_own),
        TEST(records_after_damage_are_kept),
        TEST(a_record_after_damage_is_found_across_two_reads),
        TEST(a_cut_anywhere_keeps_the_whole_records),
        TEST(a_record_larger_than_one_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
