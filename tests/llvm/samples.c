/* What a host gets from jitscope_llvm_apply_samples. samples_test.py has what it does to the code. */
#include <errno.h>
#include <string.h>

#include "llvm/engine.h"

static const char program[] =
    "define i32 @twice(i32 %x) !dbg !3 {\n"
    "  %y = add i32 %x, %x, !dbg !5\n"
    "  ret i32 %y, !dbg !5\n"
    "}\n"
    "!llvm.dbg.cu = !{!0}\n"
    "!llvm.module.flags = !{!2}\n"
    "!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: LineTablesOnly)\n"
    "!1 = !DIFile(filename: \"twice.c\", directory: \"/\")\n"
    "!2 = !{i32 2, !\"Debug Info Version\", i32 3}\n"
    "!3 = distinct !DISubprogram(name: \"twice\", file: !1, line: 7, scopeLine: 7, type: !4, unit: !0,\n"
    "                            spFlags: DISPFlagDefinition)\n"
    "!4 = !DISubroutineType(types: !{})\n"
    "!5 = !DILocation(line: 8, scope: !3)\n";

static int apply(LLVMModuleRef module, const char *text) {
    return jitscope_llvm_apply_samples(module, text, strlen(text), "given", &test_log);
}

static void a_module_outlasts_bad_profiles(void **state) {
    (void)state;
    static const struct {
        const char *text, *message;
        int result;
    } cases[] = {
        {"", "expected a sample profile", -EBADMSG},
        {" 1: 5\n", "expected a sample profile", -EBADMSG},
        {"twice:5:1\n 1: x:y\n", "given:2", -EBADMSG},
        {"\x84\xe4\xd0\xb1\xf4\xc9\x94\xa8\x53:1:1", "not plain text", -ENOTSUP},
        {"twice:5:1\n 1: 5\n !Attributes: 2\n", "only clang can apply", -ENOTSUP},
        {"other:5:1\n 1: 5\n", "none of the IR's functions", -ENOENT},
        {"twice:5:1\n 9: 5\n", "twice has changed", -ESTALE},
    };
    struct engine engine = engine_open(ENGINE_ORC_DEFAULT);
    LLVMModuleRef module = engine_parse(&engine, program);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(apply(module, cases[i].text), cases[i].result);
        assert_logged(cases[i].message);
    }
    assert_int_equal(apply(module, "twice:500:41\n 1: 41"), 0);
    char *printed = LLVMPrintModuleToString(module);
    assert_non_null(strstr(printed, "\"function_entry_count\", i64 42"));
    LLVMDisposeMessage(printed);
    LLVMDisposeModule(module);
    engine_close(&engine);
}

int test_applying_samples(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_module_outlasts_bad_profiles)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
