#include "profiler/report/short_name.h"

#include <stdlib.h>

#include "support/unit.h"

static void check(const char *name, size_t width, const char *expected) {
    char *shorter = jitscope_short_name(name, width);
    assert_string_equal(shorter, expected);
    free(shorter);
}

static void no_more_goes_than_must(void **state) {
    (void)state;
    const char *name = "outer::inner::Table<std::pair<int, int> >::find(std::function<int (int)>) const";
    check(name, 100, name);
    check(name, 60, "outer::inner::Table<std::pair<int, int> >::find(…) const");
    check(name, 45, "outer::inner::Table<…>::find(…) const");
    check(name, 30, "…Table<…>::find(…) const");
}

static void brackets_that_enclose_nothing_stay(void **state) {
    (void)state;
    check("Log::operator<<(std::string const&)", 25, "Log::operator<<(…)");
    check("Less<Something>::operator()(int, int)", 26, "Less<…>::operator()(…)");
    check("Ptr<Something>::operator->()", 25, "Ptr<…>::operator->()");
    check("(anonymous namespace)::run(int, int, int)", 35, "(anonymous namespace)::run(…)");
    check("unbalanced::name<(with no end", 10, "unbalanced::name<(with no end");
}

static void other_languages_keep_what_matters(void **state) {
    (void)state;
    check("<alloc::vec::Vec<T, Global> as Drop>::drop", 40, "<alloc::vec::Vec<…> as Drop>::drop");
    check("com.sun.tools.javac.comp.Attr.<init>", 20, "…comp.Attr.<init>");
    check("Microsoft.CodeAnalysis.Binder::Bind(int32)", 25, "…Binder::Bind(…)");
    check("a_long_name_of_c_has_nothing_to_spare", 10, "a_long_name_of_c_has_nothing_to_spare");
    check("", 0, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_more_goes_than_must),
                                       cmocka_unit_test(brackets_that_enclose_nothing_stay),
                                       cmocka_unit_test(other_languages_keep_what_matters)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
