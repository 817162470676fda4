/* Lowering probes, and applying what they counted. The IR has typed pointers, which every release reads. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include <jitscope/runtime.h>

#include "base/array.h"
#include "llvm/engine.h"

#define DECLARATIONS                                                                                         \
    "@name = private constant [4 x i8] c\"work\"\n"                                                          \
    "declare void @llvm.instrprof.increment(i8*, i64, i32, i32)\n"                                           \
    "declare void @llvm.instrprof.increment.step(i8*, i64, i32, i32, i64)\n"                                 \
    "declare void @llvm.instrprof.cover(i8*, i64, i32, i32)\n"                                               \
    "declare void @llvm.instrprof.value.profile(i8*, i64, i64, i32, i32)\n"
#define PROBE(kind, operands)                                                                                \
    "call void @llvm.instrprof." kind "(i8* bitcast ([4 x i8]* @name to i8*), " operands ")\n"
#define WORK(attributes, probes)                                                                             \
    DECLARATIONS "define void @work(i64 %x) " attributes " {\n" probes "ret void }"

static struct jitscope_rt *create_runtime(LLVMModuleRef module) {
    struct jitscope_rt_options options = {sizeof options, .flags = jitscope_llvm_runtime_flags(module)};
    struct jitscope_rt *runtime;
    assert_int_equal(jitscope_rt_create(&options, &runtime), 0);
    return runtime;
}

static void assert_site(const struct jitscope_rt_function *function, enum jitscope_rt_kind kind,
                        uint32_t index, uint64_t expected, const char *name) {
    struct jitscope_rt_value value;
    struct jitscope_rt_summary summary;
    assert_int_equal(
        jitscope_rt_site_read(jitscope_rt_function_site(function, kind, index), &value, 1, &summary), 0);
    assert_int_equal(summary.total, 3);
    assert_int_equal(value.count, 3);
    assert_int_equal(value.value, expected);
    assert_string_equal(value.name ? value.name : "", name);
}

static void counters_and_sites_of_each_kind_are_kept_apart(void **state) {
    (void)state;
    /* clang-format off */
    static const char text[] = WORK("",
        PROBE("value.profile", "i64 5, i64 4, i32 1, i32 2")
        PROBE("value.profile", "i64 5, i64 %x, i32 0, i32 1")
        PROBE("value.profile", "i64 5, i64 8, i32 1, i32 0")
        PROBE("value.profile", "i64 5, i64 77, i32 0, i32 0")
        PROBE("increment.step", "i64 5, i32 3, i32 2, i64 10")
        PROBE("increment", "i64 5, i32 3, i32 0"));
    /* clang-format on */
    for (int kind = 0; kind < ENGINE_KINDS; kind++) {
        struct engine engine = engine_open(kind);
        LLVMModuleRef module = engine_parse(&engine, text);
        struct jitscope_rt *runtime = create_runtime(module);
        struct jitscope_llvm_lowered *lowered;
        assert_int_equal(jitscope_llvm_lower(module, runtime, 0, &test_log, &lowered), 0);
        assert_false(jitscope_llvm_has_probes(module));
        engine_add(&engine, module, NULL);
        assert_int_equal(jitscope_llvm_lowered_bind(
                             lowered, engine_look_up(&engine, jitscope_llvm_lowered_symbol(lowered))),
                         0);
        uint64_t work = engine_look_up(&engine, "work");
        for (int i = 0; i < 3; i++)
            ((void (*)(uint64_t))work)(work);

        /* Registering again succeeds only with the very same layout. */
        struct jitscope_rt_layout layout = {sizeof layout, "work", 5, .counter_count = 3,
                                            .site_counts = {2, 3}};
        struct jitscope_rt_function *function;
        assert_int_equal(jitscope_rt_function_register(runtime, &layout, &function), 0);
        assert_memory_equal(jitscope_rt_function_counters(function), ((uint64_t[]){3, 0, 30}),
                            3 * sizeof(uint64_t));
        assert_site(function, JITSCOPE_RT_CALL_TARGET, 0, 77, "");
        assert_site(function, JITSCOPE_RT_CALL_TARGET, 1, work, "work");
        assert_site(function, JITSCOPE_RT_MEMOP_SIZE, 0, 8, "");
        assert_site(function, JITSCOPE_RT_MEMOP_SIZE, 2, 4, "");
        engine_close(&engine);
        jitscope_llvm_lowered_destroy(lowered);
        jitscope_rt_destroy(runtime);
    }
}

#define COUNT PROBE("increment", "i64 5, i32 1, i32 0")

static void contradictions_name_the_function_and_change_nothing(void **state) {
    (void)state;
    static const struct {
        const char *text, *message;
    } cases[] = {
        {WORK("", COUNT PROBE("increment", "i64 6, i32 1, i32 0")), "work has two hashes, 0x5 and 0x6"},
        {WORK("", PROBE("value.profile", "i64 5, i64 %x, i32 0, i32 0")),
         "work has a value site but no counters"},
        {WORK("", COUNT PROBE("increment", "i64 5, i32 2, i32 0")), "work has 1 counters in one probe and 2"},
        {WORK("", PROBE("increment", "i64 5, i32 1, i32 1")), "work uses counter 1 but has only 1"},
        {WORK("", PROBE("increment", "i64 5, i32 -1, i32 0")), "the limit is 16777216"},
        {WORK("", PROBE("increment", "i64 %x, i32 1, i32 0")), "not a constant"},
        {WORK("", COUNT PROBE("value.profile", "i64 5, i64 %x, i32 9, i32 0")),
         "work has a value site of the unknown"},
        {WORK("", COUNT PROBE("value.profile", "i64 5, i64 %x, i32 0, i32 65535")), "the limit is 65535"},
        {WORK("", COUNT PROBE("cover", "i64 5, i32 1, i32 0")), "the runtime's flags do not allow"},
    };
    struct engine engine = engine_open(ENGINE_MCJIT);
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(cases); i++) {
        LLVMModuleRef module = engine_parse(&engine, cases[i].text);
        struct jitscope_rt *runtime = create_runtime(module);
        struct jitscope_llvm_lowered *lowered;
        char *before = LLVMPrintModuleToString(module);
        assert_true(jitscope_llvm_lower(module, runtime, 0, &test_log, &lowered) < 0);
        assert_logged(cases[i].message);
        char *after = LLVMPrintModuleToString(module);
        assert_string_equal(before, after);
        LLVMDisposeMessage(before);
        LLVMDisposeMessage(after);
        LLVMDisposeModule(module);
        jitscope_rt_destroy(runtime);
    }
    engine_close(&engine);
}

static bool contains(LLVMModuleRef module, const char *text) {
    char *whole = LLVMPrintModuleToString(module);
    bool found = strstr(whole, text);
    LLVMDisposeMessage(whole);
    return found;
}

static void a_frontends_probes_in_an_excluded_function_are_dropped(void **state) {
    (void)state;
    struct engine engine = engine_open(ENGINE_MCJIT);
    LLVMModuleRef module = engine_parse(&engine, WORK("noprofile", COUNT));
    struct jitscope_rt *runtime = create_runtime(module);
    struct jitscope_llvm_lowered *lowered;
    assert_int_equal(jitscope_llvm_lower(module, runtime, 0, &test_log, &lowered), 0);
    assert_false(jitscope_llvm_has_probes(module) || contains(module, "store"));
    LLVMDisposeModule(module);
    jitscope_llvm_lowered_destroy(lowered);
    jitscope_rt_destroy(runtime);
    engine_close(&engine);
}

static unsigned count_instructions(LLVMModuleRef module, const char *function, LLVMOpcode opcode) {
    unsigned count = 0;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(LLVMGetNamedFunction(module, function)); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            count += LLVMGetInstructionOpcode(at) == opcode;
    return count;
}

#define COUNT_AT(index) PROBE("increment", "i64 5, i32 3, i32 " #index)
#define FOUR_TIMES(text) text text text text

/* Each `work` counts 0 on the way in, and then 1 if its argument is 0, and otherwise 2. */
static void merged_counters_cost_less_and_count_the_same(void **state) {
    (void)state;
    /* clang-format off */
#define CHOOSING(start, first) DECLARATIONS                                                                    \
    "define i64 @work(i64 %x) {\n" start "%zero = icmp eq i64 %x, 0\n br i1 %zero, label %a, label %b\n"      \
    "a:\n" COUNT_AT(1) first "br label %end\n"                                                                \
    "b:\n" COUNT_AT(2) "br label %end\n"                                                               \
    "end:\n %result = phi i64 [3, %a], [%x, %b]\n ret i64 %result }\n"
    static const struct {
        const char *text;
        uint64_t entries;
        unsigned stores, branches;
    } cases[] = {
        /* Layers of tiny functions are inlined however many counts they hold, and share one increment. */
        {CHOOSING(FOUR_TIMES("call void @middle()\n"), "fence seq_cst\n")
         "define void @leaf() {\n" COUNT_AT(0) "ret void }\n"
         "define void @middle() {\n" FOUR_TIMES(FOUR_TIMES(FOUR_TIMES("call void @leaf()\n"))) "ret void }",
         .entries = 256, .stores = 3, .branches = 3},
        /* A count before a branch shares the increments of its arms. */
        {CHOOSING(COUNT_AT(0), "fence seq_cst\n"), .entries = 1, .stores = 2, .branches = 3},
        /* Counts keep no branch that would otherwise be a select. */
        {CHOOSING(COUNT_AT(0), ""), .entries = 1, .stores = 3, .branches = 0},
    };
    /* clang-format on */
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(cases); i++) {
        struct engine engine = engine_open(ENGINE_MCJIT);
        LLVMModuleRef module = engine_parse(&engine, cases[i].text);
        struct jitscope_rt *runtime = create_runtime(module);
        struct jitscope_llvm_lowered *lowered;
        uint64_t flags = JITSCOPE_LLVM_MERGED_COUNTERS;
        assert_int_equal(
            jitscope_llvm_lower(module, runtime, flags | JITSCOPE_LLVM_LIVE_COUNTERS, &test_log, &lowered),
            -EINVAL);
        assert_logged("both live and merged");
        assert_int_equal(jitscope_llvm_lower(module, runtime, flags, &test_log, &lowered), 0);
        assert_int_equal(jitscope_llvm_optimize(module, "function(simplifycfg)", &test_log), 0);
        assert_int_equal(count_instructions(module, "work", LLVMCall), 0);
        assert_int_equal(count_instructions(module, "work", LLVMStore), cases[i].stores);
        assert_int_equal(count_instructions(module, "work", LLVMBr), cases[i].branches);

        struct jitscope_rt_layout layout = {sizeof layout, "work", 5, .counter_count = 3};
        struct jitscope_rt_function *function;
        assert_int_equal(jitscope_rt_function_register(runtime, &layout, &function), 0);
        const uint64_t *counters = jitscope_rt_function_counters(function), entries = cases[i].entries;
        engine_add(&engine, module, NULL);
        uint64_t (*work)(uint64_t) = (void *)engine_look_up(&engine, "work");
        work(0);
        jitscope_llvm_lowered_collect(lowered);
        assert_memory_equal(counters, ((uint64_t[]){entries, 1, 0}), 3 * sizeof *counters);
        work(1);
        work(2);
        engine_close(&engine);
        jitscope_llvm_lowered_destroy(lowered);
        assert_memory_equal(counters, ((uint64_t[]){3 * entries, 1, 2}), 3 * sizeof *counters);
        jitscope_rt_destroy(runtime);
    }
}

static void a_live_profile_gives_weights_targets_and_sizes(void **state) {
    (void)state;
    static const char text[] = "declare void @llvm.memset.p0i8.i64(i8*, i8, i64, i1)\n"
                               "define void @leaf() { ret void }\n"
                               "define void @work(void ()* %target, i8* %bytes, i64 %size, i1 %calls) {\n"
                               "  br i1 %calls, label %call, label %end\n"
                               "call:\n"
                               "  call void %target()\n"
                               "  call void @llvm.memset.p0i8.i64(i8* %bytes, i8 0, i64 %size, i1 false)\n"
                               "  br label %end\n"
                               "end:\n"
                               "  ret void }";
    struct engine engine = engine_open(ENGINE_MCJIT);
    LLVMModuleRef module = engine_parse(&engine, text), fresh = LLVMCloneModule(module);
    assert_int_equal(jitscope_llvm_add_probes(module, 0, &test_log), 0);
    struct jitscope_rt *runtime = create_runtime(module);
    struct jitscope_llvm_lowered *lowered;
    assert_int_equal(jitscope_llvm_lower(module, runtime, 0, &test_log, &lowered), 0);
    assert_int_equal(jitscope_llvm_optimize(module, NULL, &test_log), 0);
    engine_add(&engine, module, NULL);
    assert_int_equal(
        jitscope_llvm_lowered_bind(lowered, engine_look_up(&engine, jitscope_llvm_lowered_symbol(lowered))),
        0);
    void (*work)(uint64_t, char *, uint64_t, bool) = (void *)engine_look_up(&engine, "work");
    char bytes[8];
    for (int i = 0; i < 5000; i++)
        work(engine_look_up(&engine, "leaf"), bytes, sizeof bytes, i >= 1000);

    assert_int_equal(jitscope_llvm_apply_runtime(fresh, runtime, &test_log), 0);
    assert_logged("call in work, made 4000 times: promoted to leaf (100%)");
    assert_true(contains(fresh, "i32 4000, i32 1000}") && contains(fresh, "call void @leaf()"));
    assert_true(contains(fresh, "i8 0, i64 8, i1 false)"));
    /* Had the profile been named in LLVM's process-wide option, the host's own pass would now be given it. */
    assert_int_equal(jitscope_llvm_optimize(fresh, "pgo-instr-use", &test_log), -EINVAL);
    assert_int_equal(jitscope_llvm_optimize(fresh, "no-such-pass", &test_log), -EINVAL);
    assert_logged("no-such-pass");
    LLVMDisposeModule(fresh);
    engine_close(&engine);
    jitscope_llvm_lowered_destroy(lowered);
    jitscope_rt_destroy(runtime);
}

int test_lowering(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counters_and_sites_of_each_kind_are_kept_apart),
        cmocka_unit_test(contradictions_name_the_function_and_change_nothing),
        cmocka_unit_test(a_frontends_probes_in_an_excluded_function_are_dropped),
        cmocka_unit_test(merged_counters_cost_less_and_count_the_same),
        cmocka_unit_test(a_live_profile_gives_weights_targets_and_sizes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
