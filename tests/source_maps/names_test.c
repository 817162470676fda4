/* The name of a function, from the text around a place that a map leads to. */
#include "profiler/resolve/source_maps/names.h"
#include "support/unit.h"

#define NO_FUNCTION "no function"

/* The place is that of the "^". */
static void assert_name(const char *marked, const char *expected) {
    size_t position = strcspn(marked, "^");
    struct jitscope_buffer source = {0}, found = {0};
    jitscope_buffer_printf(&source, "%.*s%s", (int)position, marked, marked + position + 1);
    struct jitscope_js_text text = jitscope_js_text_decode(source.data, source.size);
    struct jitscope_js_tokens tokens = jitscope_js_tokens_scan(&text);
    uint32_t token = jitscope_js_tokens_find(&tokens, (uint32_t)position);
    struct jitscope_js_head head;
    jitscope_buffer_printf(&found, "%s: ", marked);
    size_t start = found.size;
    if (jitscope_js_head_read(&tokens, token, &head) ||
        jitscope_js_head_of_parameter(&tokens, token, &head)) {
        struct jitscope_js_name name = jitscope_js_name_find(&tokens, &head);
        jitscope_js_name_append(&tokens, &name, (const char *[JITSCOPE_JS_NAME_PARTS]){0}, &found);
    } else {
        jitscope_buffer_printf(&found, NO_FUNCTION);
    }
    if (strcmp((const char *)found.data + start, expected) != 0)
        fail_msg("%s, and not %s", (const char *)found.data, expected);
    free(tokens.list.items);
    jitscope_js_text_free(&text);
    jitscope_buffer_free(&source);
    jitscope_buffer_free(&found);
}

static void a_function_has_its_own_name_first(void **state) {
    (void)state;
    assert_name("^export default async function* run<T extends A<B>>(a) {}", "run");
    assert_name("const outer = function inner(^a) {}", "inner");
    assert_name("class A { @log() ^private static get size(): number {} }", "get size");
    assert_name("class A { ^get(key) {} }", "get");
    assert_name("class A { ^return(): () => void {} }", "return");
    assert_name("class A { ^*[Symbol.iterator]() {} }", "[Symbol.iterator]");
    assert_name("x = { ^'a b'() {} }", "a b");
    assert_name("class A<T> extends mix(B)<T> implements C, D { f() { /}/ } constructor(private ^a) {} }",
                "A");
    assert_name("const B = class extends A { ^constructor() {} }", "B");
}

static void otherwise_it_is_named_for_what_holds_it(void **state) {
    (void)state;
    assert_name("const f = async ^a => a", "f");
    assert_name("const f = (^a): ((b: B) => void) => a", "f");
    assert_name("const f: Handler = (^a) => a", "f");
    assert_name("let f: (a: A) => Map<A, B[]> = <T,>(...^a): -1 | { b: T } => a", "f");
    assert_name("const f = /* = */ // g =\n (^() => 1) as F", "f");
    assert_name("class A { a: number\n b = ^() => 1 }", "b");
    assert_name("switch (a) { case b: f = ^() => 1 }", "f");
    assert_name("const { key: f = ^() => 1 } = a", "f");
    assert_name("A.prototype.run = ^function () {}", "A.run");
    assert_name("this.run = ^() => 1", "run");
    assert_name("x = { a: `${{ b: 1 }}`, c: ^() => 1 }", "c");
    assert_name("export default ^() => 1", "default");
    assert_name("const f = __name(^a => a, 'kept')", "kept");
    assert_name("const a = <p>Don't</p>\nconst f = ^() => 1", "f");
}

static void it_never_takes_a_neighbours_name(void **state) {
    (void)state;
    assert_name("const result = list.map(^item => item)", "");
    assert_name("const result = wrap(^function (a) {})", "");
    assert_name("const result = (^() => 1)()", "");
    assert_name("const result = ^function () {}.call(a)", "");
    assert_name("const f = a => ^b => a", "");
    assert_name("const f = a ? b : ^() => 1", "");
    assert_name("x = { ^[a + b]() {} }", "");
    assert_name("a == ^function () {}", "");
}

static void what_only_looks_like_a_head_is_none(void **state) {
    (void)state;
    assert_name("{ ^if (a) {} }", NO_FUNCTION);
    assert_name("{ for (^a of b) {} }", NO_FUNCTION);
    assert_name("{ a ? ^call(b) : c }", NO_FUNCTION);
    assert_name("^call(() => 1)", NO_FUNCTION);
    assert_name("'^function f() {}'", NO_FUNCTION);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_function_has_its_own_name_first),
        cmocka_unit_test(otherwise_it_is_named_for_what_holds_it),
        cmocka_unit_test(it_never_takes_a_neighbours_name),
        cmocka_unit_test(what_only_looks_like_a_head_is_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
