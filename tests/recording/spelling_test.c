#include "support/unit.h"

#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "profiler/vm/spelling.h"

static void symbols_are_unpacked(void **state) {
    (void)state;
    /* The symbol, and then "name|file|line|tier". */
    static const char *const cases[][2] = {
        {"JS:*fib /srv/app.js:3:13", "fib|/srv/app.js|3|optimised"},
        {"LazyCompile:~get size /srv/my app/a.js:12:5", "get size|/srv/my app/a.js|12|interpreted"},
        {"JS:^ file:///srv/b.mjs:1:1", "(anonymous)|file:///srv/b.mjs|1|baseline"},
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
        {"JIT$$interrupt_handler", "JIT$$interrupt_handler||0|"},
        {"Function::call", "Function::call||0|"},
        {"$global::dispatch", "$global::dispatch||0|"},
        {"py::", "py::||0|"},
    };
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(cases); i++) {
        struct jitscope_spelling spelling = jitscope_spelling_parse(cases[i][0]);
        char found[200];
        snprintf(found, sizeof found, "%.*s|%.*s|%u|%s", (int)spelling.name_length, spelling.name,
                 (int)spelling.file_length, spelling.file ? spelling.file : "", spelling.line,
                 spelling.tier ? spelling.tier : "");
        assert_string_equal(found, cases[i][1]);
    }
}

static void a_url_gives_the_path_as_it_is_on_disk(void **state) {
    (void)state;
    static const char script[] = "file:///my%20app/%C3%A9%00%2.mjs:1:1";
    char *path = jitscope_spelling_url_path(script, strlen(script) - strlen(":1:1"));
    assert_string_equal(path, "/my app/é%00%2.mjs");
    free(path);
    assert_null(jitscope_spelling_url_path("/100%25.js", strlen("/100%25.js")));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(symbols_are_unpacked),
                                       cmocka_unit_test(a_url_gives_the_path_as_it_is_on_disk)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
