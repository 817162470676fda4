/* Many modules in one session: calling each other, coming and going. */
#include <errno.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

#include "base/buffer.h"
#include "llvm/session_host.h"

/* `caller` says where it was called from, and so whether `inner` was inlined. */
#define INNER                                                                                                \
    "declare i8* @llvm.returnaddress(i32)\n"                                                                 \
    "define i64 @caller() noinline { %%r = call i8* @llvm.returnaddress(i32 0)\n"                            \
    "  %%n = ptrtoint i8* %%r to i64 ret i64 %%n }\n"                                                        \
    "define i64 @inner(i64 %%asks) { %%no = icmp eq i64 %%asks, 0 %%r = call i64 @caller()\n"                \
    "  %%s = select i1 %%no, i64 7, i64 %%r ret i64 %%s }"
#define OUTER                                                                                                \
    "declare i64 @inner(i64)\n"                                                                              \
    "define i64 @outer(i64 %%x) { %%r = call i64 @inner(i64 %%x) ret i64 %%r }"
#define THROUGH_POINTER                                                                                      \
    "@pointer = global i64 (i64)* @inner declare i64 @inner(i64)\n"                                          \
    "define i64 @outer(i64 %%x) { %%f = load i64 (i64)*, i64 (i64)** @pointer\n"                             \
    "  %%r = call i64 %%f(i64 %%x) ret i64 %%r }"

static void a_call_to_another_module_is_inlined(void **state) {
    (void)state;
    enum { DIRECT, POINTER, LATE, WAYS };
    for (int test = 0; test < ENGINE_KINDS * WAYS * 2; test++) {
        int way = test % WAYS;
        uint64_t flags =
            (way == LATE ? JITSCOPE_LLVM_LATE_CALLS : 0) | (test / WAYS % 2 ? JITSCOPE_LLVM_LAZY : 0);
        struct session_host host = session_open(test / WAYS / 2, NULL, flags);
        struct session_module first = way == LATE ? session_add(&host, OUTER) : session_add(&host, INNER);
        struct session_module second = way == LATE     ? session_add(&host, INNER)
                                       : way == DIRECT ? session_add(&host, OUTER)
                                                       : session_add(&host, THROUGH_POINTER);
        session_function *outer = session_find(&host, "outer"), *inner = session_find(&host, "inner");
        assert_int_equal(outer(1), inner(1));
        assert_true(session_heat(&host, outer, 0, 7) >= 2);
        assert_logged(way == DIRECT ? "recompiled outer" : "promoted to inner (100%)");
        assert_int_not_equal(outer(1), inner(1));
        session_remove(second);
        session_remove(first);
        session_close(&host);
    }
}

static void without_a_session_the_log_gives_the_true_share(void **state) {
    (void)state;
    struct session_host host = {engine_open(ENGINE_ORC_DEFAULT), .log = test_log};
    struct session_module callee = session_add(&host, INNER), caller = session_add(&host, THROUGH_POINTER);
    for (int i = 0; i < SESSION_HOT_COUNT; i++)
        session_find(&host, "outer")(0);
    assert_int_equal(jitscope_llvm_tiers_step(caller.tiers, NULL), 0);
    assert_logged("left alone; its commonest targets take 100%");
    session_remove(caller);
    session_remove(callee);
    session_close(&host);
}

#define ADDS(name) "define i64 @" name "(i64 %%x) { %%r = add i64 %%x, %d ret i64 %%r }"

static void a_module_that_goes_takes_its_inlined_code_along(void **state) {
    (void)state;
    struct session_host host = session_open(ENGINE_ORC_DEFAULT, NULL, JITSCOPE_LLVM_LATE_CALLS);
    struct session_module caller = session_add(&host, OUTER);
    for (int step = 1; step <= 8; step++) {
        struct session_module callee = session_add(&host, ADDS("inner"), step);
        assert_int_equal(session_heat(&host, session_find(&host, "outer"), 10, 10 + step), 1);
        assert_logged("promoted to inner");
        assert_int_equal(jitscope_llvm_session_collect(host.session), 0);
        session_remove(callee);
        assert_int_equal(jitscope_llvm_session_collect(host.session), 1);
    }
    session_remove(caller);
    session_close(&host);
}

/* A call that stays in optimised code meanwhile */

static struct session_host swapping;
static struct session_module swapped;

static int64_t swap_now_and_then(int64_t turn) {
    enum { STEP_EVERY = 2 * SESSION_HOT_COUNT, SWAP_EVERY = 5 * STEP_EVERY };
    if (turn % STEP_EVERY == 0)
        assert_int_equal(jitscope_llvm_session_step(swapping.session, NULL), 0);
    if (turn % SWAP_EVERY == 0) {
        session_remove(swapped);
        swapped = session_add(&swapping, ADDS("inner"), (int)(turn / SWAP_EVERY));
    }
    return turn / SWAP_EVERY;
}

static uint64_t resolve(void *context, const char *name) {
    (void)context;
    assert_string_equal(name, "swap");
    return (uintptr_t)swap_now_and_then;
}

static void a_running_call_sees_each_new_definition(void **state) {
    (void)state;
    struct jitscope_llvm_session_options options = {sizeof options, .resolve = resolve};
    swapping = session_open(ENGINE_ORC_DEFAULT, &options, JITSCOPE_LLVM_LATE_CALLS);
    struct session_module looping = session_add(
        &swapping,
        "declare i64 @inner(i64) declare i64 @swap(i64)\n"
        "define i64 @agreeing_turns(i64 %%n) { entry: br label %%loop\n"
        "loop: %%i = phi i64 [1, %%entry], [%%j, %%next]\n"
        "  %%wanted = call i64 @swap(i64 %%i) %%got = call i64 @inner(i64 0)\n"
        "  %%same = icmp eq i64 %%wanted, %%got br i1 %%same, label %%next, label %%end\n"
        "next: %%j = add i64 %%i, 1 %%more = icmp ult i64 %%i, %%n br i1 %%more, label %%loop, label %%end\n"
        "end: ret i64 %%i }");
    swapped = session_add(&swapping, ADDS("inner"), 0);
    assert_int_equal(session_find(&swapping, "agreeing_turns")(95000), 95000);
    /* It moves for the first few, and no further, since each move takes stack. */
    assert_int_equal(count_logged("recompiled a running loop of agreeing_turns"), 5);
    session_remove(swapped);
    session_remove(looping);
    session_close(&swapping);
}

static void late_calls_need_a_session(void **state) {
    (void)state;
    struct engine engine = engine_open(ENGINE_MCJIT);
    LLVMModuleRef module = engine_parse(&engine, "");
    struct jitscope_llvm_tiers_options options = {sizeof options, .log = test_log,
                                                  .flags = JITSCOPE_LLVM_LATE_CALLS};
    struct jitscope_llvm_tiers *tiers;
    assert_int_equal(jitscope_llvm_tiers_create(module, &options, &tiers), -EINVAL);
    assert_logged("needs a session");
    LLVMDisposeModule(module);
    engine_close(&engine);
}

static void baseline_code_is_freed_once_it_is_outgrown(void **state) {
    (void)state;
    struct session_host host = session_open(ENGINE_MCJIT, NULL, JITSCOPE_LLVM_LAZY);
    struct jitscope_buffer bulk = {0};
    for (int i = 0; i < 5000; i++)
        jitscope_buffer_printf(&bulk, "fence seq_cst ");
    struct session_module module =
        session_add(&host, "define void @bulk() { %s ret void }" ADDS("add"), (const char *)bulk.data, 2);
    jitscope_buffer_free(&bulk);
    session_function *add = session_find(&host, "add");
    assert_int_equal(add(1), 3);
    assert_int_equal(jitscope_llvm_session_collect(host.session), 0);
    assert_int_equal(session_heat(&host, add, 2, 4), 1);
    assert_int_equal(jitscope_llvm_session_collect(host.session), 1);
    assert_int_equal(session_heat(&host, add, 3, 5), 1);
    assert_logged("recompiled add");
    assert_int_equal(add(4), 6);
    session_remove(module);
    session_close(&host);
}

/* The thread */

#define BRANCHES                                                                                             \
    "define i64 @f%d(i64 %%x) { %%odd = trunc i64 %%x to i1 br i1 %%odd, label %%a, label %%b\n"             \
    "a: %%r = sdiv i64 100, %%x ret i64 %%r b: ret i64 %%x }"

static sem_t recompiled;

static void post_when_recompiled(void *context, enum jitscope_llvm_severity severity, const char *text) {
    (void)context, (void)text;
    if (severity == JITSCOPE_LLVM_REMARK)
        sem_post(&recompiled);
}

static void modules_come_and_go_under_one_thread(void **state) {
    (void)state;
    enum { MODULES = 24, KEPT = 8 };
    for (int has_session = 0; has_session < 2; has_session++) {
        struct session_host host = has_session
                                       ? session_open(ENGINE_ORC_DEFAULT, NULL, JITSCOPE_LLVM_LAZY)
                                       : (struct session_host){.engine = engine_open(ENGINE_ORC_DEFAULT)};
        host.log = (struct jitscope_llvm_log){.message = post_when_recompiled};
        sem_init(&recompiled, false, 0);
        assert_int_equal(has_session ? jitscope_llvm_session_start(host.session) : 0, 0);
        struct session_module modules[MODULES];
        for (int i = 0; i < MODULES; i++) {
            modules[i] = session_add(&host, BRANCHES, i);
            assert_int_equal(has_session ? 0 : jitscope_llvm_tiers_start(modules[i].tiers), 0);
            char name[16];
            snprintf(name, sizeof name, "f%d", i);
            for (session_function *function = session_find(&host, name); sem_trywait(&recompiled) < 0;)
                assert_int_equal(function(5), 20);
            assert_int_equal(count_tiering_threads(), 1);
            if (i >= KEPT)
                session_remove(modules[i - KEPT]);
        }
        for (int i = MODULES - KEPT; i < MODULES; i++)
            session_remove(modules[i]);
        session_close(&host);
    }
}

static sem_t compiling, may_go_on;

static void pause_in_the_middle(void *context, enum jitscope_llvm_severity severity, const char *text) {
    test_log.message(context, severity, text);
    sem_post(&compiling);
    sem_wait(&may_go_on);
    sem_post(&may_go_on);
}

static void an_abandoned_compilation_has_no_effect(void **state) {
    (void)state;
    struct session_host host = session_open(ENGINE_ORC_DEFAULT, NULL, 0);
    struct session_module callee = session_add(&host, ADDS("inner"), 1);
    host.log.message = pause_in_the_middle;
    struct session_module caller = session_add(&host, THROUGH_POINTER);
    sem_init(&compiling, false, 0);
    sem_init(&may_go_on, false, 0);
    assert_int_equal(jitscope_llvm_tiers_start(caller.tiers), 0);
    for (session_function *outer = session_find(&host, "outer"); sem_trywait(&compiling) < 0;)
        assert_int_equal(outer(1), 2);
    jitscope_llvm_tiers_abandon(caller.tiers);
    sem_post(&may_go_on);
    jitscope_llvm_tiers_stop(caller.tiers);
    assert_int_equal(session_heat(&host, session_find(&host, "outer"), 1, 2), 0);
    assert_int_equal(count_logged("promoted to inner"), 1);
    assert_int_equal(count_logged("recompiled"), 0);
    session_remove(caller);
    session_remove(callee);
    session_close(&host);
}

/* The pauses only spread the stops over LLVM's passes. Any timing must pass. */
static void a_compilation_can_be_stopped_anywhere_and_is_taken_up_again(void **state) {
    (void)state;
    enum { BLOCKS = 150, LONGEST_PAUSE = 200000 };
    struct jitscope_buffer text = {0};
    for (int i = 0; i < BLOCKS; i++)
        jitscope_buffer_printf(
            &text,
            "b%1$d: %%v%1$d = load volatile i64, i64* @sum %%c%1$d = icmp ult i64 %%v%1$d, %%x\n"
            "  br i1 %%c%1$d, label %%t%1$d, label %%b%2$d\n"
            "t%1$d: %%w%1$d = add i64 %%v%1$d, 1 store volatile i64 %%w%1$d, i64* @sum br label %%b%2$d\n",
            i, i + 1);
    struct session_host host = session_open(ENGINE_ORC_DEFAULT, NULL, 0);
    struct session_module module =
        session_add(&host,
                    "@sum = global i64 0 define i64 @count(i64 %%x) { store i64 0, i64* @sum br label %%b0\n"
                    "%s b%d: %%r = load i64, i64* @sum ret i64 %%r }",
                    (const char *)text.data, BLOCKS);
    jitscope_buffer_free(&text);
    session_function *count = session_find(&host, "count");
    for (int pause = 1000; pause < LONGEST_PAUSE && !count_logged("recompiled"); pause += pause / 8) {
        for (int i = 0; i < BLOCKS; i++)
            assert_int_equal(count(i), i);
        assert_int_equal(jitscope_llvm_session_start(host.session), 0);
        usleep(pause);
        jitscope_llvm_session_stop(host.session);
    }
    session_heat(&host, count, 70, 70);
    assert_int_equal(count_logged("recompiled count"), 1);
    assert_int_equal(count(71), 71);
    session_remove(module);
    session_close(&host);
}

/* Changes of habit */

static void code_is_recompiled_for_new_habits_but_not_without_end(void **state) {
    (void)state;
    enum { TARGETS = 8, MOST_COMPILATIONS = 5, CALLS = 200 * SESSION_HOT_COUNT };
    struct session_host host = session_open(ENGINE_ORC_DEFAULT, NULL, 0);
    struct session_module modules[TARGETS + 1] = {
        session_add(&host, "define i64 @call(i64 %%target) { %%f = inttoptr i64 %%target to i64 (i64)*\n"
                           "  %%r = call i64 %%f(i64 0) ret i64 %%r }")};
    session_function *call = session_find(&host, "call");
    for (int i = 1; i <= TARGETS; i++) {
        char name[16];
        snprintf(name, sizeof name, "target%d", i);
        modules[i] = session_add(&host, ADDS("%s"), name, i);
        int64_t target = (int64_t)session_find(&host, name);
        for (int turn = 0; turn < CALLS / SESSION_HOT_COUNT / 2; turn++)
            session_heat(&host, call, target, i);
        char remark[64];
        snprintf(remark, sizeof remark, "promoted to %s", name);
        assert_int_equal(count_logged(remark), i <= MOST_COMPILATIONS);
    }
    assert_int_equal(count_logged("recompiled call"), MOST_COMPILATIONS);
    assert_int_equal(jitscope_llvm_session_collect(host.session), MOST_COMPILATIONS - 1);
    assert_int_equal(call((int64_t)session_find(&host, "target1")), 1);
    for (int i = 0; i <= TARGETS; i++)
        session_remove(modules[i]);
    session_close(&host);
}

int test_sessions(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_to_another_module_is_inlined),
        cmocka_unit_test(without_a_session_the_log_gives_the_true_share),
        cmocka_unit_test(a_module_that_goes_takes_its_inlined_code_along),
        cmocka_unit_test(a_running_call_sees_each_new_definition),
        cmocka_unit_test(late_calls_need_a_session),
        cmocka_unit_test(baseline_code_is_freed_once_it_is_outgrown),
        cmocka_unit_test(modules_come_and_go_under_one_thread),
        cmocka_unit_test(an_abandoned_compilation_has_no_effect),
        cmocka_unit_test(a_compilation_can_be_stopped_anywhere_and_is_taken_up_again),
        cmocka_unit_test(code_is_recompiled_for_new_habits_but_not_without_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
