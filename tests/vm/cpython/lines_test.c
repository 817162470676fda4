#include "support/unit.h"

#include <stdio.h>

#include "profiler/vm/cpython/lines.h"

#define TABLE(bytes) jitscope_reader_over(bytes, sizeof(bytes) - 1)

/* `expected` has "offset:line " for each row. */
static void check(unsigned minor, struct jitscope_reader table, const char *expected) {
    struct jitscope_cpython_lines lines = jitscope_cpython_lines_decode(minor, table, 1);
    char text[200] = "";
    for (size_t i = 0; i < lines.rows.count; i++)
        snprintf(text + strlen(text), sizeof text - strlen(text), "%u:%u ", lines.rows.items[i].offset,
                 lines.rows.items[i].line);
    free(lines.rows.items);
    assert_string_equal(text, expected);
}

/* Each release compiled one function with a gap of 300 lines and a call over two. The rows are those of
 * `dis`. */
static void tables_give_the_lines_that_python_does(void **state) {
    (void)state;
    check(9, TABLE("\x00\x01\x04\x7f\x00\x7f\x00\x2f\x08\x01\x04\x01\x02\xff"),
          "0:2 2:303 6:304 8:305 9:304 ");
    check(10, TABLE("\x04\x01\x00\x7f\x00\x7f\x08\x2f\x04\x01\x02\x01\x06\xff\x04\xff"),
          "0:2 2:303 6:304 8:305 9:304 12:303 14:0 ");
    check(
        12,
        TABLE(
            "\x80\x00\xd8\x08\x09\x80\x41\xf3\x5a\x09\x00\x0e\x0f\x88\x01\xdc\x08\x09\x88\x21\xd8\x0a\x0b\xf5"
            "\x03\x01\x09\x0d\xf1\x03\x00\x0e\x0f"),
        "0:1 1:2 3:303 8:304 14:305 15:304 21:303 23:0 ");
}

static void odd_steps_and_code_without_a_line(void **state) {
    (void)state;
    check(9, TABLE("\xff\x00\x03\x01"), "0:1 129:2 ");
    check(10, TABLE("\x02\x01\x02\x80\x02\x01"), "0:2 1:0 2:3 3:0 ");
    check(12, TABLE("\xd8\x00\x00\xf8\xd8\x00\x00"), "0:2 1:0 2:3 3:0 ");
}

static void any_bytes_give_sorted_rows_within_the_code(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (unsigned round = 0; round < 3000; round++) {
        uint8_t table[64];
        for (size_t i = 0; i < sizeof table; i++)
            table[i] = (uint8_t)test_random(&seed);
        struct jitscope_cpython_lines lines = jitscope_cpython_lines_decode(
            9 + round % 3, jitscope_reader_over(table, round % sizeof table), (uint32_t)test_random(&seed));
        for (size_t i = 0; i < lines.rows.count; i++)
            assert_true(lines.rows.items[i].offset <
                        (i + 1 < lines.rows.count ? lines.rows.items[i + 1].offset : lines.unit_count));
        free(lines.rows.items);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(tables_give_the_lines_that_python_does),
                                       cmocka_unit_test(odd_steps_and_code_without_a_line),
                                       cmocka_unit_test(any_bytes_give_sorted_rows_within_the_code)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
