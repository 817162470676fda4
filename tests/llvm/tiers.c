/* Tiering through the library, with the host choosing when to step. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "llvm/engine.h"

enum { HOT_COUNT = 1000, TEXT_SIZE = 8192 };

struct host {
    struct engine engine;
    struct jitscope_llvm_tiers *tiers;
};

static struct host open_host(enum engine_kind kind, const char *text, const char *hot_passes) {
    struct host host = {.engine = engine_open(kind)};
    LLVMModuleRef module = engine_parse(&host.engine, text);
    assert_int_equal(jitscope_llvm_optimize(module, "function(mem2reg)", &test_log), 0);
    struct jitscope_llvm_tiers_options options = {sizeof options, .hot_passes = hot_passes,
                                                  .hot_count = HOT_COUNT, .log = test_log};
    assert_int_equal(jitscope_llvm_tiers_create(module, &options, &host.tiers), 0);
    assert_int_equal(jitscope_llvm_tiers_step(host.tiers, NULL), -EINVAL);
    assert_logged("call jitscope_llvm_tiers_bind");
    engine_add(&host.engine, module, NULL);
    uint64_t table = engine_look_up(&host.engine, jitscope_llvm_tiers_symbol(host.tiers));
    assert_int_equal(jitscope_llvm_tiers_bind(host.tiers, table), 0);
    return host;
}

static void close_host(struct host *host) {
    jitscope_llvm_tiers_destroy(host->tiers);
    engine_close(&host->engine);
}

static size_t step(const struct host *host) {
    size_t switched;
    assert_int_equal(jitscope_llvm_tiers_step(host->tiers, &switched), 0);
    return switched;
}

/* `where` says who called it, and so which copy of `target` ran. */
static const char guarded[] =
    "@calls = global i64 0\n"
    "declare i8* @llvm.returnaddress(i32)\n"
    "define i8* @where() noinline { %r = call i8* @llvm.returnaddress(i32 0) ret i8* %r }\n"
    "define i8* @target() {\n"
    "  %r = call i8* @where()\n"
    "  %old = load volatile i64, i64* @calls\n"
    "  %new = add i64 %old, 1\n"
    "  store volatile i64 %new, i64* @calls\n"
    "  ret i8* %r }\n"
    "define i8* @work(i8* ()* %pointer) { %r = call i8* %pointer() ret i8* %r }";

typedef void *target_function(void);
typedef void *work_function(target_function *);

static void warm_up(const struct host *host, int calls) {
    work_function *work = (work_function *)engine_look_up(&host->engine, "work");
    target_function *target = (target_function *)engine_look_up(&host->engine, "target");
    while (calls-- > 0)
        work(target);
}

static void a_promoted_guard_matches_a_pointer_from_before(void **state) {
    (void)state;
    for (int kind = 0; kind < ENGINE_KINDS; kind++) {
        struct host host = open_host(kind, guarded, NULL);
        target_function *target = (target_function *)engine_look_up(&host.engine, "target");
        work_function *work = (work_function *)engine_look_up(&host.engine, "work");
        void *first_tier = target();
        warm_up(&host, HOT_COUNT / 2);
        assert_int_equal(step(&host), 0);
        warm_up(&host, HOT_COUNT);
        assert_int_equal(step(&host), 2);
        assert_logged("promoted to target (100%)");
        assert_int_equal(step(&host), 0);

        /* Had the guard failed, `work` would have reached the same copy as a call through the pointer does.
         */
        void *second_tier = target(), *inlined = work(target);
        assert_ptr_not_equal(second_tier, first_tier);
        assert_true(inlined != first_tier && inlined != second_tier);
        assert_int_equal(*(uint64_t *)engine_look_up(&host.engine, "calls"), HOT_COUNT / 2 + HOT_COUNT + 3);
        close_host(&host);
    }
}

static void after_a_failure_the_old_code_keeps_running(void **state) {
    (void)state;
    struct host host = open_host(ENGINE_ORC_DEFAULT, guarded, "no-such-pass");
    target_function *target = (target_function *)engine_look_up(&host.engine, "target");
    void *first_tier = target();
    warm_up(&host, HOT_COUNT);
    assert_int_equal(jitscope_llvm_tiers_step(host.tiers, NULL), -EINVAL);
    assert_logged("work keeps running its old code");
    warm_up(&host, HOT_COUNT);
    assert_int_equal(step(&host), 0);
    assert_ptr_equal(target(), first_tier);
    close_host(&host);
}

static void a_variadic_function_passes_its_arguments_on(void **state) {
    (void)state;
    static const char text[] =
        "declare i8* @llvm.returnaddress(i32) declare void @llvm.va_start(i8*)\n"
        "define i8* @where() noinline { %r = call i8* @llvm.returnaddress(i32 0) ret i8* %r }\n"
        "define i8* @second(double* %out, ...) { %list = alloca [4 x i64] %l = bitcast [4 x i64]* %list to "
        "i8*\n"
        "  call void @llvm.va_start(i8* %l) %a = va_arg i8* %l, double %b = va_arg i8* %l, double\n"
        "  %r = call i8* @where() store volatile double %b, double* %out ret i8* %r }";
    for (int kind = 0; kind < ENGINE_KINDS; kind++) {
        struct host host = open_host(kind, text, NULL);
        void *(*second)(double *, ...) = (void *(*)(double *, ...))engine_look_up(&host.engine, "second");
        double got = 0;
        void *first_tier = NULL;
        for (int i = 0; i < HOT_COUNT; i++)
            first_tier = second(&got, 1.0, 2.0);
        assert_true(got == 2.0 && step(&host) == 1);
        assert_ptr_not_equal(second(&got, 3.0, 4.0), first_tier);
        assert_true(got == 4.0);
        close_host(&host);
    }
}

static int count_threads(void) {
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *entry; (entry = readdir(tasks));)
        count += *entry->d_name != '.';
    closedir(tasks);
    return count;
}

static void only_starting_makes_a_thread(void **state) {
    (void)state;
    int threads = count_threads();
    struct host host = open_host(ENGINE_MCJIT, guarded, NULL);
    target_function *target = (target_function *)engine_look_up(&host.engine, "target");
    void *first_tier = target();
    assert_int_equal(count_threads(), threads);
    assert_int_equal(jitscope_llvm_tiers_start(host.tiers), 0);
    assert_int_equal(jitscope_llvm_tiers_start(host.tiers), -EALREADY);
    while (target() == first_tier)
        continue;
    jitscope_llvm_tiers_stop(host.tiers);
    assert_logged("recompiled target");
    close_host(&host);
}

/* Handing over in the middle of a call, in functions of any shape */

enum { BLOCKS = 7, VARIABLES = 5, TURNS = 8 * HOT_COUNT, SHAPES = 6 };

/* Each block mixes two variables into a third, and goes to one of two blocks by the result. */
struct shape {
    struct {
        unsigned to, a, b, next[2];
    } blocks[BLOCKS];
};

static struct shape random_shape(uint64_t *seed) {
    struct shape shape;
    for (unsigned i = 0; i < BLOCKS; i++) {
        shape.blocks[i].to = test_random(seed) % VARIABLES;
        shape.blocks[i].a = test_random(seed) % VARIABLES;
        shape.blocks[i].b = test_random(seed) % VARIABLES;
        shape.blocks[i].next[0] = (i + 1) % BLOCKS;
        shape.blocks[i].next[1] = test_random(seed) % BLOCKS;
    }
    return shape;
}

static uint64_t interpret(const struct shape *shape) {
    uint64_t variables[VARIABLES] = {0, 1, 2, 3, 4}, mixed = 0;
    for (unsigned turn = 1, at = 0; turn <= TURNS; turn++) {
        mixed = (variables[shape->blocks[at].a] * 1000003) ^ (variables[shape->blocks[at].b] + turn);
        variables[shape->blocks[at].to] = mixed;
        at = shape->blocks[at].next[mixed >> 7 & 1];
    }
    return mixed;
}

/* The same as IR. `tick` gives the turn's number, and steps now and then. */
static void print_shape(const struct shape *shape, FILE *stream) {
    fputs("define i64 @work(i64 ()* %tick) {\n", stream);
    for (unsigned i = 0; i < VARIABLES; i++)
        fprintf(stream, "%%v%1$u = alloca i64 store i64 %1$u, i64* %%v%1$u\n", i);
    fputs("br label %block0\n", stream);
    for (unsigned i = 0; i < BLOCKS; i++)
        fprintf(
            stream,
            "block%1$u: %%turn%1$u = call i64 %%tick()\n"
            "%%a%1$u = load i64, i64* %%v%2$u %%b%1$u = load i64, i64* %%v%3$u\n"
            "%%p%1$u = mul i64 %%a%1$u, 1000003 %%s%1$u = add i64 %%b%1$u, %%turn%1$u\n"
            "%%m%1$u = xor i64 %%p%1$u, %%s%1$u store i64 %%m%1$u, i64* %%v%4$u\n"
            "%%last%1$u = icmp eq i64 %%turn%1$u, %5$d br i1 %%last%1$u, label %%end%1$u, label %%on%1$u\n"
            "end%1$u: ret i64 %%m%1$u\n"
            "on%1$u: %%bit%1$u = and i64 %%m%1$u, 128\n"
            "switch i64 %%bit%1$u, label %%block%6$u [i64 128, label %%block%7$u i64 1, label %%block%7$u]\n",
            i, shape->blocks[i].a, shape->blocks[i].b, shape->blocks[i].to, TURNS, shape->blocks[i].next[0],
            shape->blocks[i].next[1]);
    fputs("}", stream);
}

static struct host ticking;
static uint64_t turn;

static uint64_t tick(void) {
    if (++turn % HOT_COUNT == 0)
        step(&ticking);
    return turn;
}

static void a_running_call_carries_on_with_the_same_values(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < SHAPES; i++) {
        struct shape shape = random_shape(&seed);
        char text[TEXT_SIZE];
        FILE *stream = fmemopen(text, sizeof text, "w");
        print_shape(&shape, stream);
        assert_int_equal(fclose(stream), 0);

        ticking = open_host(ENGINE_MCJIT, text, NULL);
        turn = 0;
        uint64_t work = engine_look_up(&ticking.engine, "work");
        assert_int_equal(((uint64_t(*)(uint64_t(*)(void)))work)(tick), interpret(&shape));
        assert_logged("recompiled a running loop of work");
        close_host(&ticking);
    }
}

int test_tiering(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_promoted_guard_matches_a_pointer_from_before),
        cmocka_unit_test(after_a_failure_the_old_code_keeps_running),
        cmocka_unit_test(a_variadic_function_passes_its_arguments_on),
        cmocka_unit_test(only_starting_makes_a_thread),
        cmocka_unit_test(a_running_call_carries_on_with_the_same_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
