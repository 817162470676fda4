/* The names and rows that the JVMTI agent and the reader of HotSpot share. */
#include "format/profiler/java_name.h"
#include "format/profiler/java_rows.h"
#include "support/unit.h"

static void test_names_are_the_same_in_every_run(void **state) {
    (void)state;
    static const struct {
        const char *class, *source, *name, *file;
    } cases[] = {
        {"java/util/HashMap$Node", "HashMap.java", "java.util.HashMap$Node.f", "java/util/HashMap.java"},
        {"App$1", NULL, "App$1.f", "App$1.class"},
        {"a/App$$Lambda$14", NULL, "a.App$$Lambda.f", "a/App$$Lambda.class"},
        {"a/App$$Lambda$14+0x0000000800c01200", NULL, "a.App$$Lambda.f", "a/App$$Lambda.class"},
        {"a/App$$Lambda$22+0x800000035", NULL, "a.App$$Lambda.f", "a/App$$Lambda.class"},
        {"a/App$$Lambda.0x00007f3047001200", NULL, "a.App$$Lambda.f", "a/App$$Lambda.class"},
        {"a/Form$MH+0x00007f3047001200", "Form$MH", "a.Form$MH.f", "a/Form$MH"},
        {"Plus+0x10", NULL, "Plus+0x10.f", "Plus+0x10.class"},
        {"7", NULL, "7.f", "7.class"},
    };
    struct jitscope_arena arena = {0};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(cases); i++) {
        assert_string_equal(jitscope_java_name_method(&arena, cases[i].class, "f"), cases[i].name);
        assert_string_equal(jitscope_java_name_file(&arena, cases[i].class, cases[i].source), cases[i].file);
    }
    jitscope_arena_free(&arena);
}

static void test_coarse_code_goes_to_an_inlined_method_only_on_evidence(void **state) {
    (void)state;
    struct jitscope_java_rows rows = {.is_coarse = true};
    struct jitscope_inline_call first = {.name = "first"}, second = {.name = "second"};
    uint32_t in_first = jitscope_java_rows_call(&rows, (struct jitscope_java_position){0, 10}, first);
    uint32_t in_second = jitscope_java_rows_call(&rows, (struct jitscope_java_position){0, 11}, second);
    assert_int_equal(jitscope_java_rows_call(&rows, (struct jitscope_java_position){0, 10}, first), in_first);
    jitscope_java_rows_add(
        &rows, (struct jitscope_java_scope){.end = 20, .call_size = 0, .position = {in_first, 100}});
    jitscope_java_rows_add(
        &rows, (struct jitscope_java_scope){.end = 40, .call_size = 5, .position = {in_first, 101}});
    jitscope_java_rows_add(
        &rows, (struct jitscope_java_scope){.end = 60, .call_size = 5, .position = {in_second, 200}});
    struct jitscope_code code;
    assert_int_equal(jitscope_java_rows_finish(&rows, 64, &code), 0);

    const uint32_t expected[][3] = {{0, 0, 10},  {1, in_first, 100},   {20, in_first, 101},
                                    {40, 0, 11}, {55, in_second, 200}, {60, 0, 0}};
    assert_int_equal(code.line_count, JITSCOPE_COUNT_OF(expected));
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(expected); i++) {
        const uint32_t row[] = {code.lines[i].offset, code.lines[i].inline_call, code.lines[i].line};
        assert_memory_equal(row, expected[i], sizeof row);
    }
    jitscope_java_rows_free(&rows);
}

static uint8_t read_opcode(void *context, const void *method, uint32_t bytecode_index) {
    (void)method;
    return bytecode_index == 0 ? *(const uint8_t *)context : 0;
}

/* Whether line 99 has any code, if its scope comes before each of twelve others, of which so many differ. */
static bool keeps_frequent_scope(uint8_t opcode, uint32_t distinct) {
    struct jitscope_java_rows rows = {.context = &opcode, .read_opcode = read_opcode};
    for (uint32_t i = 0; i < 12; i++) {
        jitscope_java_rows_add(&rows, (struct jitscope_java_scope){rows.end + 4, 0, {0, 99}, "", 0});
        jitscope_java_rows_add(&rows,
                               (struct jitscope_java_scope){rows.end + 4, 0, {0, 1}, "", 1 + i % distinct});
    }
    struct jitscope_code code;
    assert_int_equal(jitscope_java_rows_finish(&rows, rows.end, &code), 0);
    bool is_kept = code.lines[0].line == 99;
    assert_int_equal(code.line_count, is_kept ? 24 : 1);
    jitscope_java_rows_free(&rows);
    return is_kept;
}

static void test_only_a_call_that_lies_all_over_is_stray(void **state) {
    (void)state;
    enum { GOTO = 0xa7, INVOKE_STATIC = 0xb8 };
    assert_false(keeps_frequent_scope(INVOKE_STATIC, 12));
    assert_true(keeps_frequent_scope(INVOKE_STATIC, 3));
    assert_true(keeps_frequent_scope(GOTO, 12));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_names_are_the_same_in_every_run),
        cmocka_unit_test(test_coarse_code_goes_to_an_inlined_method_only_on_evidence),
        cmocka_unit_test(test_only_a_call_that_lies_all_over_is_stray),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
