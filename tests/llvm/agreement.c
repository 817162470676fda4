/* Tiers pass values and round as the host's engine does, whatever CPU that compiles for. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/buffer.h"
#include "llvm/engine.h"

enum { HOT_COUNT = 100, VALUE_SIZE = 64 };

struct setting {
    enum engine_kind kind;
    const char *cpu;     /* of the engine's own target machine, if it has one */
    const char *without; /* what that machine lacks of this one's features; NULL for no features at all */
    const char *attributes;
};

static const struct setting settings[] = {
    {ENGINE_MCJIT, .attributes = ""},
    {ENGINE_MCJIT, .attributes = "\"target-cpu\"=\"x86-64\""},
    {ENGINE_MCJIT, .attributes = "\"target-features\"=\"+sse4.2\""},
    {ENGINE_ORC_DEFAULT, .attributes = ""},
    {ENGINE_ORC_DEFAULT, .attributes = "\"target-cpu\"=\"x86-64\" \"target-features\"=\"+sse2\""},
    {.cpu = "x86-64", .attributes = ""},
    {.cpu = "x86-64", "-fma", ""},
    {.cpu = "x86-64", "-avx512f", "\"target-cpu\"=\"x86-64\""},
    {.cpu = "x86-64", "-avx512bw", ""},
};

static struct engine open_engine(const struct setting *setting) {
    if (!setting->cpu)
        return engine_open(setting->kind);
    if (!setting->without)
        return engine_open_for(setting->cpu, "", LLVMCodeModelLarge);
    char *host = LLVMGetHostCPUFeatures(), *features;
    assert_true(asprintf(&features, "%s,%s", host, setting->without) > 0);
    struct engine engine = engine_open_for(setting->cpu, features, LLVMCodeModelSmall);
    free(features);
    LLVMDisposeMessage(host);
    return engine;
}

/* Takes the text, whose functions have the attributes #0. */
static LLVMModuleRef parse(const struct engine *engine, const struct setting *setting,
                           struct jitscope_buffer *text) {
    jitscope_buffer_printf(text, "attributes #0 = { nounwind %s }", setting->attributes);
    LLVMModuleRef module = engine_parse(engine, (const char *)text->data);
    jitscope_buffer_free(text);
    return module;
}

static struct jitscope_llvm_tiers *add_tiered(const struct engine *engine, LLVMModuleRef module) {
    struct jitscope_llvm_tiers *tiers;
    struct jitscope_llvm_tiers_options options = {sizeof options, .hot_count = HOT_COUNT, .log = test_log};
    assert_int_equal(jitscope_llvm_tiers_create(module, &options, &tiers), 0);
    engine_add(engine, module, NULL);
    assert_int_equal(
        jitscope_llvm_tiers_bind(tiers, engine_look_up(engine, jitscope_llvm_tiers_symbol(tiers))), 0);
    return tiers;
}

static void step(struct jitscope_llvm_tiers *tiers, size_t expected) {
    size_t switched;
    assert_int_equal(jitscope_llvm_tiers_step(tiers, &switched), 0);
    assert_int_equal(switched, expected);
    assert_logged("recompiled");
}

/* Passing values: from a module that is not tiered, through one that is, and back. */

static const struct {
    const char *type, *convention;
    size_t size;
} values[] = {
    {"<4 x i64>", "ccc", 32}, {"<8 x double>", "fastcc", 64}, {"<64 x i8>", "ccc", 64},
    {"<64 x i1>", "ccc", 8},  {"<8 x i1>", "fastcc", 1},      {"half", "ccc", 2},
    {"i128", "fastcc", 16},
};

static void check_values(const struct engine *engine) {
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(values); i++) {
        char name[32];
        snprintf(name, sizeof name, "copy%zu", i);
        void (*copy)(const void *, void *) = (void (*)(const void *, void *))engine_look_up(engine, name);
        uint64_t seed = i + 1;
        for (int turn = 0; turn <= HOT_COUNT; turn++) {
            _Alignas(VALUE_SIZE) uint8_t from[VALUE_SIZE], to[VALUE_SIZE];
            for (size_t byte = 0; byte < VALUE_SIZE; byte++)
                from[byte] = test_random(&seed) & 0xbf; /* never a NaN */
            copy(from, to);
            assert_memory_equal(from, to, values[i].size);
        }
    }
}

static void values_cross_between_tiers_and_other_modules(void **state) {
    (void)state;
    for (const struct setting *setting = settings; setting < settings + JITSCOPE_COUNT_OF(settings);
         setting++) {
        struct jitscope_buffer callers = {0}, tiered = {0}, callees = {0};
        for (size_t i = 0; i < JITSCOPE_COUNT_OF(values); i++) {
            jitscope_buffer_printf(&callers,
                                   "declare %2$s %1$s @relay%3$zu(%1$s, %1$s)\n"
                                   "define void @copy%3$zu(%1$s* %%from, %1$s* %%to) #0 {\n"
                                   "  %%a = load %1$s, %1$s* %%from\n"
                                   "  %%b = call %2$s %1$s @relay%3$zu(%1$s zeroinitializer, %1$s %%a)\n"
                                   "  store %1$s %%b, %1$s* %%to ret void }\n",
                                   values[i].type, values[i].convention, i);
            jitscope_buffer_printf(&tiered,
                                   "declare %2$s %1$s @first%3$zu(%1$s, %1$s)\n"
                                   "define %2$s %1$s @relay%3$zu(%1$s %%a, %1$s %%b) #0 {\n"
                                   "  %%c = call %2$s %1$s @first%3$zu(%1$s %%b, %1$s %%a) ret %1$s %%c }\n",
                                   values[i].type, values[i].convention, i);
            jitscope_buffer_printf(&callees,
                                   "define %2$s %1$s @first%3$zu(%1$s %%a, %1$s %%b) #0 { ret %1$s %%a }\n",
                                   values[i].type, values[i].convention, i);
        }
        struct engine engine = open_engine(setting);
        engine_add(&engine, parse(&engine, setting, &callees), NULL);
        struct jitscope_llvm_tiers *tiers = add_tiered(&engine, parse(&engine, setting, &tiered));
        engine_add(&engine, parse(&engine, setting, &callers), NULL);
        check_values(&engine);
        step(tiers, JITSCOPE_COUNT_OF(values));
        check_values(&engine);
        jitscope_llvm_tiers_destroy(tiers);
        engine_close(&engine);
    }
}

/* Rounding */

enum { MULTIPLY_ADD, CONTRACTED, SUBTRACTED, CONSTANT, REASSOCIATED, RESULTS, TERMS = 64 };

/* The first term has an inexact square, and the sum of all depends on their order. Once the call of
 * `constant` is promoted, it can be folded. */
static const char arithmetic[] =
    "declare double @llvm.fmuladd.f64(double, double, double)\n"
    "define void @put(double* %results, i64 %index, double %value) #0 {\n"
    "  %place = getelementptr double, double* %results, i64 %index\n"
    "  store double %value, double* %place ret void }\n"
    "define double @rest(double %x) #0 {\n"
    "  %r = call double @llvm.fmuladd.f64(double %x, double %x, double 0xBFF0000000800000) ret double %r }\n"
    "define void @work(double* %terms, double* %results, double (double)* %constant) #0 {\n"
    "entry: %x = load volatile double, double* %terms\n"
    "  %y = load volatile double, double* %terms %z = load volatile double, double* %terms\n"
    "  %a = call double @rest(double %x) call void @put(double* %results, i64 0, double %a)\n"
    "  %yy = fmul contract double %y, %y %b = fadd contract double %yy, 0xBFF0000000800000\n"
    "  call void @put(double* %results, i64 1, double %b)\n"
    "  %zz = fmul contract double %z, %z %c = fsub contract double 0x3FF0000000800000, %zz\n"
    "  call void @put(double* %results, i64 2, double %c)\n"
    "  %d = call double %constant(double 0x3FF0000000400000) call void @put(double* %results, i64 3, double "
    "%d)\n"
    "  br label %loop\n"
    "loop: %i = phi i64 [0, %entry], [%j, %loop] %sum = phi double [0.0, %entry], [%more, %loop]\n"
    "  %place = getelementptr double, double* %terms, i64 %i %term = load double, double* %place\n"
    "  %more = fadd fast double %sum, %term %j = add i64 %i, 1\n"
    "  %is_last = icmp eq i64 %j, 64 br i1 %is_last, label %end, label %loop\n"
    "end: call void @put(double* %results, i64 4, double %more) ret void }\n";

static void compute(const struct engine *engine, double results[RESULTS]) {
    double terms[TERMS] = {1 + 0x1p-30};
    for (int i = 1; i < TERMS; i++)
        terms[i] = (i % 2 ? 1e9 : -1e9) + 1.0 / i;
    void (*work)(double *, double *, uint64_t) =
        (void (*)(double *, double *, uint64_t))engine_look_up(engine, "work");
    uint64_t rest = engine_look_up(engine, "rest");
    for (int turn = 0; turn <= HOT_COUNT; turn++)
        work(terms, results, rest);
}

static LLVMModuleRef parse_arithmetic(const struct engine *engine, const struct setting *setting) {
    struct jitscope_buffer text = {0};
    jitscope_buffer_printf(&text, "%s", arithmetic);
    return parse(engine, setting, &text);
}

static void both_tiers_round_as_the_engine_does(void **state) {
    (void)state;
    for (const struct setting *setting = settings; setting < settings + JITSCOPE_COUNT_OF(settings);
         setting++) {
        double plain[RESULTS], first[RESULTS], second[RESULTS];
        struct engine engine = open_engine(setting);
        engine_add(&engine, parse_arithmetic(&engine, setting), NULL);
        compute(&engine, plain);
        engine_close(&engine);

        engine = open_engine(setting);
        struct jitscope_llvm_tiers *tiers = add_tiered(&engine, parse_arithmetic(&engine, setting));
        compute(&engine, first);
        step(tiers, 1);
        compute(&engine, second);
        assert_memory_equal(first, second, sizeof first);
        assert_memory_equal(first, plain, REASSOCIATED * sizeof *first);
        jitscope_llvm_tiers_destroy(tiers);
        engine_close(&engine);
    }
}

/* Reading bitcode gives i128 the alignment that it has had since LLVM 18, and so moves the field. */
static void code_with_another_data_layout_is_not_replaced(void **state) {
    (void)state;
    struct engine engine = engine_open(ENGINE_MCJIT);
    LLVMModuleRef module = engine_parse(
        &engine, "define i128* @field({i64, i128}* %pair) {\n"
                 "  %is_null = icmp eq {i64, i128}* %pair, null br i1 %is_null, label %no, label %yes\n"
                 "no: ret i128* null\n"
                 "yes: %r = getelementptr {i64, i128}, {i64, i128}* %pair, i64 0, i32 1 ret i128* %r }");
    LLVMSetDataLayout(module, "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-f80:128-n8:16:32:64-S128");
    struct jitscope_llvm_tiers *tiers = add_tiered(&engine, module);
    char *(*field)(char *) = (char *(*)(char *))engine_look_up(&engine, "field"), pair[VALUE_SIZE];
    for (int turn = 0; turn <= HOT_COUNT; turn++)
        assert_ptr_equal(field(pair), pair + 8);
    assert_int_equal(jitscope_llvm_tiers_step(tiers, NULL), jitscope_llvm_release() < 18 ? 0 : -EINVAL);
    assert_logged(jitscope_llvm_release() < 18 ? "recompiled field" : "field keeps running its old code");
    assert_ptr_equal(field(pair), pair + 8);
    jitscope_llvm_tiers_destroy(tiers);
    engine_close(&engine);
}

int test_agreement(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_cross_between_tiers_and_other_modules),
        cmocka_unit_test(both_tiers_round_as_the_engine_does),
        cmocka_unit_test(code_with_another_data_layout_is_not_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
