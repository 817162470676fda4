#include <stdlib.h>

#include "base/array.h"
#include "object/demangle.h"
#include "support/unit.h"

static void symbols_get_their_source_names(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"plain", "plain"},
        {"f.cold", "f"},
        {"f.isra.0.cold", "f"},
        {"f.constprop.0.part.12", "f"},
        {"f.llvm.123456789", "f"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"main.partition", "main.partition"},
        {"runtime.main.func1", "runtime.main.func1"},
        {"f._omp_fn.0", "f._omp_fn.0"},
        {".cold", ".cold"},
        {"", ""},
        {"_ZN2ns1fEi.cold", "ns::f(int)"},
        {"_Z5twiceIiET_S0_", "twice<int>(int)"},
        {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
        {"_RNvCs1234_5crate4work", "crate::work"},
        {"__orc_lcl.plain.0", "plain"},
        {"__orc_lcl._ZL5plainv.12", "plain()"},
        {"__orc_lcl.", "__orc_lcl."},
        {"_ZN8__main__4stirB2v1B7c8tJTIeEx", "__main__::stir(long long)"},
        {"_Z4nameB5cxx11v", "name[abi:cxx11]()"},
        {"_ZN1u22Gr$uf6$$udf$e$LT$T$GT$15_$u8ba1$$u7b97$17h9f859865bdfa4285E", "u::Größe<T>::计算"},
        {"_ZN38_$LT$$ue9$..T$u20$as$u20$core..Foo$GT$1f17h9f859865bdfa4285E", "<é::T as core::Foo>::f"},
        {"_ZN8__main__23gr_c3_b6_c3_9fe_ab_c3_1B2v1B7c8tJTIeEx", "__main__::größe_ab_c3_1(long long)"},
        {"_Z8gr_c3_b6v", "gr_c3_b6()"},
        {"main__grUf6UdfeW8ba1WW00020bb7.0", "main__größe计𠮷.0"},
        {"getUf6", "getUf6"},
        {"get__Uf6Value", "get__Uf6Value"},
        {"_Znonsense", "_Znonsense"},
    };
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(cases); i++) {
        char *name = jitscope_demangle_function(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
        free(name);
    }
}

/* To the C++ demangler, "i" is the type int. */
static void other_languages_are_left_alone(void **state) {
    (void)state;
    assert_null(jitscope_demangle("i"));
    assert_null(jitscope_demangle("JS:*hot app.js:1:1"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_get_their_source_names),
        cmocka_unit_test(other_languages_are_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
