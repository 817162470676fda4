#include "support/unit.h"

#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "profiler/vm/vm.h"

static void symbols_are_unpacked(void **state) {
    (void)state;
    /* The symbol, and then "name|file|line|tier". */
    static const char *const cases[][2] = {
        {"JS:*fib /srv/app.js:3:13", "fib|/srv/app.js|3|optimised"},
        {"LazyCompile:~get size /srv/my app/a.js:12:5", "get size|/srv/my app/a.js|12|interpreted"},
        {"JS:^ file:///srv/b.mjs:1:1", "(anonymous)|/srv/b.mjs|1|baseline"},
        {"JS:+load node:internal/modules/cjs/loader:1:2", "load|node:internal/modules/cjs/loader|1|maglev"},
        {"LazyCompile:*fib /srv/app.js:3", "fib|/srv/app.js|3|optimised"},
        {"JS:*'fib /srv/app.js:3:13", "fib|/srv/app.js|3|optimised"},
        {"JS:o+'fib /srv/app.js:3:13", "fib|/srv/app.js|3|maglev"},
        {"JS:o* /srv/app.js:1:1", "(anonymous)|/srv/app.js|1|optimised"},
        {"JS:*generated :1:25", "generated||1|optimised"},
        {"py::Shape.area:/srv/a:b.py", "Shape.area|/srv/a:b.py|0|"},
        {"TRACE-7$Shape::area$12", "Shape::area||0|trace"},
        {"JIT$area", "area||0|function"},
        {"$lists:map/2", "lists:map/2||0|"},
        {"int64 [Hot] A.B::Stir(int32[])[OptimizedTier1]", "A.B::Stir(int32[])||0|OptimizedTier1"},
        {"instance class [System.Runtime]System.String[] [Hot] B::Get()", "B::Get()||0|"},
        {"stub<617> GenerateResolveStub<Resolve>", "GenerateResolveStub<Resolve>||0|"},
        {"int[] a.B.get(int[])", "int[] a.B.get(int[])||0|"},
        {"JIT$$interrupt_handler", "JIT$$interrupt_handler||0|"},
        {"Function::call", "Function::call||0|"},
        {"$global::dispatch", "$global::dispatch||0|"},
        {"py::", "py::||0|"},
        {"JS:*f file:///my%20app/%C3%A9%00%2.mjs:1:1", "f|/my app/é%00%2.mjs|1|optimised"},
        {"JS:*f /100%25.js:1:1", "f|/100%25.js|1|optimised"},
        {"void A.\xed\xa0\xbd\xed\xb8\x80()", "void A.😀()||0|"},
    };
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(cases); i++) {
        struct jitscope_vm_symbol spelling = jitscope_vm_symbol_parse(cases[i][0], "");
        char found[200];
        snprintf(found, sizeof found, "%.*s|%.*s|%u|%s", (int)spelling.name_length, spelling.name,
                 (int)spelling.file_length, spelling.file ? spelling.file : "", spelling.line,
                 spelling.tier ? spelling.tier : "");
        assert_string_equal(found, cases[i][1]);
        jitscope_vm_symbol_free(&spelling);
    }
}

static void symbols_tell_whose_code_they_are(void **state) {
    (void)state;
    /* The symbol, its module, and a letter each for interpreted, runtime, data, pattern and torn. */
    static const char *const cases[][3] = {
        {"JS:~fib /srv/app.js:3:13", "", "id"},
        {"JS:*fib /srv/app.js:3:13", "", ""},
        {"Builtin:ArrayMap", "", "r"},
        {"BytecodeHandler:LdaZero", "", "r"},
        {"JS:wasm-to-js:i:i-0-turbofan", "", "r"},
        {"JS:wasm-function[1]-1-liftoff", "", ""},
        {"Builtin::call", "", ""},
        {"RegExp:a+b", "", "p"},
        {"RegExp.> src: 'a", "", "pt"},
        {"YarrJIT: /a+b/", "", "p"},
        {"py::area:/srv/a.py", "", "i"},
        {"Interpreter", "", "r"},
        {"Interpreter::run", "", ""},
        {"I2C/C2I adapters(0xbba)", "", "r"},
        {"new_instance Runtime1 stub", "", "r"},
        {"void java.lang.Object.<init>()", "", ""},
        {"jbyte_disjoint_arraycopy", "[jvm]", "r"},
        {"jbyte_disjoint_arraycopy", "", ""},
        {"java.lang.String.hashCode", "[jvm]", ""},
        {"JIT$$interrupt_handler", "", "r"},
        {"JIT$area", "", ""},
        {"$global::arith_eq_shared", "", "r"},
        {"global::arith_eq_shared", "", "r"},
        {"global::Shape.Area()", "", ""},
        {"$lists::codeHeader", "", "r"},
        {"$lists:map/2", "", ""},
    };
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(cases); i++) {
        struct jitscope_vm_symbol parsed = jitscope_vm_symbol_parse(cases[i][0], cases[i][1]);
        char found[8];
        snprintf(found, sizeof found, "%.*s%.*s%.*s%.*s%.*s", parsed.is_interpreted, "i", parsed.is_runtime,
                 "r", parsed.may_be_data, "d", parsed.is_pattern, "p", parsed.is_torn, "t");
        assert_string_equal(found, cases[i][2]);
        jitscope_vm_symbol_free(&parsed);
    }
}

static void a_maps_name_matches_the_dumps(void **state) {
    (void)state;
    assert_true(jitscope_vm_names_match("fib", "fib"));
    assert_true(jitscope_vm_names_match("$lists:map/2", "lists:map/2"));
    assert_false(jitscope_vm_names_match("lists:map/2", "$lists:map/2"));
    assert_false(jitscope_vm_names_match("$lists:map/2", "lists:map/3"));
}

static void runtimes_own_their_binaries(void **state) {
    (void)state;
    static const char *const owned[] = {
        "/usr/bin/node",       "/lib/libnode.so.108",       "/jdk/lib/server/libjvm.so", "/jdk/bin/java",
        "/usr/bin/python3.11", "/lib/libpython3.13.so.1.0", "/erts/bin/beam.smp",        "/usr/bin/php8.2"};
    static const char *const others[] = {"/lib/libc.so.6", "/node/server", "/bin/beamer", "/bin/pythonic",
                                         ""};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(owned); i++)
        assert_true(jitscope_vm_owns_binary(owned[i]));
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(others); i++)
        assert_false(jitscope_vm_owns_binary(others[i]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_are_unpacked), cmocka_unit_test(symbols_tell_whose_code_they_are),
        cmocka_unit_test(a_maps_name_matches_the_dumps), cmocka_unit_test(runtimes_own_their_binaries)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
