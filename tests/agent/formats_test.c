#include <errno.h>

#include "agent/sample.h"
#include "format/profiler/channel.h"
#include "format/profiler/frame_copy.h"
#include "format/profiler/jitdump.h"
#include "format/profiler/perfmap.h"
#include "format/profiler/symbol_file.h"
#include "support/unit.h"

static uint8_t memory[SAMPLE_SPAN];

static int parse(const char *line, struct jitscope_perfmap_entry *entry) {
    return jitscope_perfmap_parse_line(line, strlen(line), NULL, entry);
}

static void map_lines_are_read_as_people_save_them(void **state) {
    (void)state;
    const char *same[] = {"ab0 1f a b", "0xAB0 0X1F a b\r\n", "\xef\xbb\xbf ab0\t \t1f   a b \n",
                          "0x0000000000000ab0 000000000000000001f a b"};
    const char *bad[] = {"ab0",
                         "ab0 1f",
                         "ab0 1f \n",
                         "0x 1f a",
                         "-1 1f a",
                         "ab0 1g a",
                         "10000000000000000 1 a",
                         "ffffffffffffffff 2 a",
                         "1 1 a\r2 2 b\r"};
    struct jitscope_perfmap_entry entry;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(same); i++) {
        assert_int_equal(parse(same[i], &entry), 1);
        assert_true(entry.address == 0xab0 && entry.size == 0x1f && entry.name_length == 3);
        assert_memory_equal(entry.name, "a b", 3);
    }
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(bad); i++)
        assert_int_equal(parse(bad[i], &entry), -EINVAL);
    assert_int_equal(parse(" \r\n", &entry), 0);
}

static void a_cut_record_asks_for_more_and_a_bad_one_is_corrupt(void **state) {
    (void)state;
    struct jitscope_buffer bytes = {0};
    struct jitscope_jitdump_header header = {0};
    struct jitscope_jitdump_record record;
    jitscope_jitdump_write_load(&bytes, &(struct jitscope_jitdump_stamp){5, 6, 7}, "name",
                                &(struct jitscope_range){0x1000, 16, "0123456789abcdef"}, 8);
    for (size_t size = 0; size < bytes.size; size++)
        assert_int_equal(jitscope_jitdump_read_record(&header, bytes.data, size, NULL, &record), -EAGAIN);
    assert_int_equal(jitscope_jitdump_read_record(&header, bytes.data, bytes.size, NULL, &record), 0);
    assert_true(record.time == 5 && record.load.pid == 6 && record.load.tid == 7 && record.load.index == 8);
    assert_string_equal(record.load.name, "name");
    assert_memory_equal(record.load.bytes, "0123456789abcdef", 16);

    const struct {
        uint32_t kind, size;
        int result;
    } prefixes[] = {{0, 0, -ENODATA},
                    {JITSCOPE_JITDUMP_CLOSE, 4096, -ENODATA},
                    {JITSCOPE_JITDUMP_CLOSE, 16, 0},
                    {99, 24, 0},
                    {0, 15, -EINVAL},
                    {0, 40, -EINVAL},
                    {0, UINT32_MAX, -EINVAL}};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(prefixes); i++) {
        memcpy(bytes.data, &prefixes[i], 2 * sizeof(uint32_t));
        assert_int_equal(jitscope_jitdump_read_record(&header, bytes.data, bytes.size, NULL, &record),
                         prefixes[i].result);
    }
    jitscope_buffer_free(&bytes);
}

static void a_header_is_read_in_either_byte_order(void **state) {
    (void)state;
    const char big_endian[JITSCOPE_JITDUMP_HEADER_SIZE] = "JiTD\0\0\0\1\0\0\0\x28\0\0\0\x3e\0\0\0\0\0\0\1\2";
    struct jitscope_jitdump_header header;
    assert_int_equal(jitscope_jitdump_read_header(big_endian, sizeof big_endian, NULL, &header), 0);
    assert_true(header.machine == EM_X86_64 && header.pid == 0x102);
    assert_int_equal(jitscope_jitdump_read_header(big_endian, sizeof big_endian - 1, NULL, &header), -EAGAIN);
    assert_int_equal(jitscope_jitdump_read_header("text", 4, NULL, &header), -EINVAL);
}

static void rows_survive_names_that_node_has_damaged(void **state) {
    (void)state;
    static const char damaged[] = "\x90\x71\x3c\x06\0\0\0\0\x10\x20\x11\x05\0\0\0\0/project/app.js";
    const uint64_t address = 0x7f0012345000;
    const bool is_damaged[] = {true, false, true, true};
    struct jitscope_buffer bytes = {0};
    const uint64_t start[] = {JITSCOPE_JITDUMP_LINES, 0, address, JITSCOPE_COUNT_OF(is_damaged)};
    jitscope_buffer_bytes(&bytes, start, sizeof start);
    for (uint32_t i = 0; i < JITSCOPE_COUNT_OF(is_damaged); i++) {
        jitscope_buffer_u64(&bytes, address + 8 * i);
        jitscope_buffer_u32(&bytes, 100 + i);
        jitscope_buffer_u32(&bytes, 1);
        jitscope_buffer_bytes(&bytes, is_damaged[i] ? damaged : "node:fs",
                              is_damaged[i] ? sizeof damaged : 8);
    }
    jitscope_buffer_patch(&bytes, sizeof(uint32_t), &(uint32_t){bytes.size}, sizeof(uint32_t));

    struct jitscope_jitdump_record record;
    struct jitscope_jitdump_row row = {0};
    assert_int_equal(jitscope_jitdump_read_record(&(struct jitscope_jitdump_header){0}, bytes.data,
                                                  bytes.size, NULL, &record),
                     0);
    for (uint32_t i = 0; i < JITSCOPE_COUNT_OF(is_damaged); i++) {
        assert_true(jitscope_jitdump_next_row(&record.lines, &row));
        assert_true(row.address == address + 8 * i && row.line == 100 + i);
        assert_string_equal(row.file ? row.file : "none", is_damaged[i] ? "none" : "node:fs");
    }
    assert_false(jitscope_jitdump_next_row(&record.lines, &row));
    jitscope_buffer_free(&bytes);
}

static void assert_same_text(const char *left, const char *right) {
    assert_string_equal(left ? left : "(none)", right ? right : "(none)");
}

static void a_description_crosses_the_channel_unchanged(void **state) {
    (void)state;
    struct sample sample;
    sample_fill(&sample, memory);
    sample.ranges[1].bytes = "its own bytes, thirty-two in all";
    sample.code.eh_frame_address = 0x1234;
    struct jitscope_buffer packed = {0}, bytes = {0};
    struct jitscope_channel_record record = {0};
    assert_int_equal(jitscope_code_pack(&packed, &sample.code), 0);
    assert_int_equal(
        jitscope_channel_write_record(&bytes, JITSCOPE_CHANNEL_LOAD,
                                      &(struct jitscope_event){.id = 3, .time = 4, .code = &sample.code},
                                      &(struct jitscope_packed_code){packed.data, packed.size}),
        0);
    jitscope_buffer_free(&packed);
    struct jitscope_reader reader = jitscope_reader_over(bytes.data, bytes.size);
    assert_int_equal(jitscope_channel_read_record(&reader, NULL, &record), 0);

    const struct jitscope_code *code = &record.function.code;
    assert_true(record.prefix.id == 3 && record.prefix.time == 4 && code->line == 9 && !code->module);
    assert_same_text(code->tier, "fast");
    assert_memory_equal(code->ranges, sample.ranges,
                        sizeof *sample.ranges + offsetof(struct jitscope_range, bytes));
    assert_memory_equal(code->ranges[1].bytes, sample.ranges[1].bytes, 32);
    for (size_t i = 0; i < sample.code.line_count; i++) {
        assert_memory_equal(&code->lines[i], &sample.lines[i], offsetof(struct jitscope_line, file));
        assert_same_text(code->lines[i].file, sample.lines[i].file);
    }
    for (size_t i = 0; i < sample.code.inline_call_count; i++) {
        const struct jitscope_inline_call *got = &code->inline_calls[i], *sent = &sample.calls[i];
        assert_true(got->line == sent->line && got->parent == sent->parent &&
                    got->call_line == sent->call_line && got->call_column == sent->call_column);
        assert_same_text(got->name, sent->name);
        assert_same_text(got->file, sent->file);
        assert_same_text(got->call_file, sent->call_file);
    }
    assert_int_equal(code->eh_frame_address, 0x1234);
    assert_memory_equal(code->eh_frame, sample.frames.bytes, sample.frames.size);

    for (uint32_t size = sizeof record.prefix; size < bytes.size; size++) {
        jitscope_buffer_patch(&bytes, 0, &size, sizeof size);
        reader.position = 0;
        assert_int_equal(jitscope_channel_read_record(&reader, NULL, &record), -EINVAL);
    }
    jitscope_channel_record_free(&record);
    jitscope_buffer_free(&bytes);
}

static void a_copy_of_frames_keeps_what_it_needs_and_follows_a_move(void **state) {
    (void)state;
    struct test_frames frames = test_frames_start();
    for (uint64_t address = 0x5000; address >= 0x1000; address -= 0x1000)
        test_frames_add(&frames, address, 0x100);
    struct jitscope_frame_index index = {0};
    struct jitscope_buffer copy = {0};
    assert_int_equal(jitscope_frame_index_fill(&index, frames.bytes, frames.size - 1, 0, NULL), -EINVAL);
    assert_int_equal(jitscope_frame_index_fill(&index, frames.bytes, frames.size, 0, NULL), 0);
    jitscope_frame_copy(&copy, &index, &(struct jitscope_range){0x2100, 0x1001, NULL}, 1, 0x9000);

    const uint64_t distance = UINT64_C(1) << 40;
    uint64_t start, size;
    assert_int_equal(jitscope_frame_index_fill(&index, copy.data, copy.size, 0x9000 + distance, NULL), 0);
    assert_int_equal(index.entries.count, 1);
    assert_true(jitscope_frame_index_find(&index, 0x30ff + distance, &start, &size));
    assert_true(start == 0x3000 + distance && size == 0x100);
    assert_false(jitscope_frame_index_find(&index, 0x3100 + distance, &start, &size));
    jitscope_frame_index_free(&index);
    jitscope_buffer_free(&copy);
}

static void a_linked_image_is_placed_only_where_it_was_linked(void **state) {
    (void)state;
    struct sample sample;
    sample_fill(&sample, memory);
    assert_true(jitscope_symbol_file_can_place(&sample.image));
    sample.elf.header.e_type = ET_DYN;
    assert_false(jitscope_symbol_file_can_place(&sample.image));
    sample.elf.sections[1].sh_addr = sample.section.address;
    assert_true(jitscope_symbol_file_can_place(&sample.image));
    sample.section.index = 2;
    assert_false(jitscope_symbol_file_can_place(&sample.image));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_lines_are_read_as_people_save_them),
        cmocka_unit_test(a_cut_record_asks_for_more_and_a_bad_one_is_corrupt),
        cmocka_unit_test(a_header_is_read_in_either_byte_order),
        cmocka_unit_test(rows_survive_names_that_node_has_damaged),
        cmocka_unit_test(a_description_crosses_the_channel_unchanged),
        cmocka_unit_test(a_copy_of_frames_keeps_what_it_needs_and_follows_a_move),
        cmocka_unit_test(a_linked_image_is_placed_only_where_it_was_linked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
