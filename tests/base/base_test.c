#include "support/unit.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/pool.h"
#include "base/reader.h"
#include "base/strings.h"
#include "base/text.h"

static void numbers_round_trip(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 5000; i++) {
        uint64_t value = test_random(&seed) >> (i % 64);
        struct jitscope_buffer buffer = {0};
        jitscope_buffer_uleb(&buffer, value);
        jitscope_buffer_sleb(&buffer, (int64_t)value);
        jitscope_buffer_sleb(&buffer, (int64_t)~value);
        struct jitscope_reader reader = jitscope_reader_over(buffer.data, buffer.size);
        assert_int_equal(jitscope_reader_uleb(&reader), value);
        assert_int_equal(jitscope_reader_sleb(&reader), value);
        assert_int_equal(jitscope_reader_sleb(&reader), ~value);
        assert_false(reader.failed);
        jitscope_buffer_free(&buffer);
    }
}

static void a_short_read_fails_for_good_and_keeps_its_position(void **state) {
    (void)state;
    struct jitscope_reader reader = jitscope_reader_over("abcdef", 6);
    jitscope_reader_u32(&reader);
    assert_string_equal(jitscope_reader_string(&reader), "");
    assert_int_equal(jitscope_reader_u8(&reader), 0);
    assert_true(reader.failed);
    assert_int_equal(reader.position, 4);
}

static void table_agrees_with_an_array(void **state) {
    (void)state;
    uint64_t seed = 2, expected[300] = {0};
    struct jitscope_table table = {0};
    for (int i = 0; i < 50000; i++) {
        uint64_t key = test_random(&seed) % 300, value = test_random(&seed) % 3;
        assert_int_equal(jitscope_table_get(&table, key), expected[key]);
        if (value)
            assert_int_equal(jitscope_table_put(&table, key, value), 0);
        else
            assert_int_equal(jitscope_table_remove(&table, key), expected[key]);
        expected[key] = value;
    }
    jitscope_table_free(&table);
}

static struct jitscope_hash_slot *slot_of(const struct jitscope_hash_index *index, uint32_t hash,
                                          uint32_t number) {
    struct jitscope_hash_slot *slot = jitscope_hash_index_first(index, hash);
    while (slot->number && slot->number != number)
        slot = jitscope_hash_index_next(index, slot);
    return slot;
}

/* The hashes are few, and point at the last slots, so that searches wrap around. */
static void items_with_one_hash_are_all_found(void **state) {
    (void)state;
    struct jitscope_hash_index index = {0};
    for (uint32_t number = 1; number <= 500; number++) {
        assert_int_equal(jitscope_hash_index_make_room(&index), 0);
        struct jitscope_hash_slot *slot = slot_of(&index, ~(number % 7), number);
        assert_int_equal(slot->number, 0);
        jitscope_hash_index_fill(&index, slot, ~(number % 7), number);
    }
    for (uint32_t number = 1; number <= 500; number++) {
        assert_int_equal(slot_of(&index, ~(number % 7), number)->number, number);
        assert_int_equal(slot_of(&index, ~((number + 1) % 7), number)->number, 0);
    }
    jitscope_hash_index_free(&index);
}

static void equal_strings_share_a_number(void **state) {
    (void)state;
    struct jitscope_strings strings = {0};
    assert_int_equal(jitscope_strings_add(&strings, "ab", 2), 1);
    assert_int_equal(jitscope_strings_add(&strings, "", 0), 2);
    assert_int_equal(jitscope_strings_add(&strings, "abc", 2), 1);
    assert_ptr_equal(jitscope_strings_intern(&strings, "ab"), jitscope_strings_text(&strings, 1));
    jitscope_strings_free(&strings);
}

static void escapes_and_invalid_utf8_are_spelled_out(void **state) {
    (void)state;
    struct jitscope_buffer buffer = {0};
    jitscope_text_append_printable(&buffer, "na\xc3\xafve\x1b[2J\n\xc2\x9b\xff\xe2\x82");
    assert_string_equal((const char *)buffer.data, "na\xc3\xafve\\x1b[2J\\x0a\\xc2\\x9b\\xff\\xe2\\x82");
    assert_true(jitscope_text_is_printable((const char *)buffer.data));
    jitscope_buffer_free(&buffer);
}

static void an_abandoned_output_leaves_the_old_file(void **state) {
    (void)state;
    struct jitscope_output output;
    assert_int_equal(jitscope_output_open("kept.txt", NULL, &output), 0);
    fputs("old", output.stream);
    assert_int_equal(jitscope_output_commit(&output, NULL), 0);
    assert_int_equal(jitscope_output_open("kept.txt", NULL, &output), 0);
    fputs("newer", output.stream);
    jitscope_output_abandon(&output);

    struct jitscope_input input;
    assert_int_equal(jitscope_input_open("kept.txt", NULL, &input), 0);
    assert_int_equal(input.size, 3);
    jitscope_input_close(&input);
    unlink("kept.txt");
}

static void a_full_disk_fails_the_commit(void **state) {
    (void)state;
    struct jitscope_output output;
    struct jitscope_error error;
    assert_int_equal(jitscope_output_open("/dev/full", NULL, &output), 0);
    fputs("text", output.stream);
    assert_int_equal(jitscope_output_commit(&output, &error), -ENOSPC);
    assert_string_equal(error.message, "cannot write /dev/full: No space left on device");
}

static void pooled_records_keep_apart_and_their_room_is_reused(void **state) {
    (void)state;
    enum { COUNT = 8000, LARGEST = 600 }; /* past the small blocks, and past the largest pooled size */
    static uint8_t *records[COUNT];
    struct jitscope_pool pool = {0};
    size_t block_counts[2];
    for (size_t round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT; i++) {
            records[i] = jitscope_pool_take(&pool, i % LARGEST + 1);
            memset(records[i], (uint8_t)i, i % LARGEST + 1);
        }
        for (size_t i = 0; i < COUNT; i++) {
            assert_int_equal(records[i][0], (uint8_t)i);
            assert_int_equal(records[i][i % LARGEST], (uint8_t)i);
            jitscope_pool_give_back(&pool, records[i], i % LARGEST + 1);
        }
        block_counts[round] = pool.block_count;
    }
    assert_int_equal(block_counts[0], block_counts[1]);
    jitscope_pool_free(&pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_round_trip),
        cmocka_unit_test(a_short_read_fails_for_good_and_keeps_its_position),
        cmocka_unit_test(table_agrees_with_an_array),
        cmocka_unit_test(items_with_one_hash_are_all_found),
        cmocka_unit_test(pooled_records_keep_apart_and_their_room_is_reused),
        cmocka_unit_test(equal_strings_share_a_number),
        cmocka_unit_test(escapes_and_invalid_utf8_are_spelled_out),
        cmocka_unit_test(an_abandoned_output_leaves_the_old_file),
        cmocka_unit_test(a_full_disk_fails_the_commit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
