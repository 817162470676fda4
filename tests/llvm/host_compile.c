/* A host that compiles the optimised modules itself, as it must if they have stack maps. */
#include <errno.h>
#include <string.h>

#include "llvm/session_host.h"

static struct compiler {
    struct session_host host;
    int failure;
    int live_objects;
    bool saw_stack_maps;
} compiler;

static void define_imports(const struct jitscope_llvm_recompiled *recompiled, LLVMOrcLLJITRef jit) {
    for (size_t i = 0; i < recompiled->import_count; i++) {
        /* Its type has another name in LLVM 14. */
        __typeof__(*(LLVMOrcCSymbolMapPairs)0) pair = {
            LLVMOrcLLJITMangleAndIntern(jit, recompiled->imports[i].name),
            {recompiled->imports[i].address, {LLVMJITSymbolGenericFlagsExported, 0}}};
        assert_null(
            LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit), LLVMOrcAbsoluteSymbols(&pair, 1)));
    }
}

static int compile(void *context, const struct jitscope_llvm_recompiled *recompiled, uint64_t *address_out,
                   void **handle_out) {
    static const char section[] = ".llvm_stackmaps";
    assert_ptr_equal(context, &compiler);
    if (compiler.failure)
        return compiler.failure;
    LLVMTargetMachineRef machine = engine_create_machine("x86-64", "", LLVMCodeModelSmall);
    LLVMMemoryBufferRef object;
    char *reason;
    assert_false(
        LLVMTargetMachineEmitToMemoryBuffer(machine, recompiled->module, LLVMObjectFile, &reason, &object));
    LLVMDisposeTargetMachine(machine);
    compiler.saw_stack_maps |=
        !!memmem(LLVMGetBufferStart(object), LLVMGetBufferSize(object), section, sizeof section);

    LLVMOrcLLJITRef jit = compiler.host.engine.orc;
    define_imports(recompiled, jit);
    LLVMOrcResourceTrackerRef tracker =
        LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit));
    assert_null(LLVMOrcLLJITAddObjectFileWithRT(jit, tracker, object));
    *address_out = engine_look_up(&compiler.host.engine, recompiled->symbol);
    *handle_out = tracker;
    compiler.live_objects++;
    return 0;
}

static void release(void *context, void *handle) {
    (void)context;
    assert_null(LLVMOrcResourceTrackerRemove(handle));
    LLVMOrcReleaseResourceTracker(handle);
    compiler.live_objects--;
}

static const struct jitscope_llvm_session_options compiling = {sizeof compiling, &compiler,
                                                               .compile = compile, .release = release};

#define COUNTS(extra)                                                                                        \
    "@calls = internal global i64 0 declare void @llvm.experimental.stackmap(i64, i32, ...)\n"               \
    "define i64 @work(i64 %%x) { %%old = load i64, i64* @calls %%new = add i64 %%old, 1\n"                   \
    "  store i64 %%new, i64* @calls %%asks = icmp eq i64 %%x, 0 br i1 %%asks, label %%tell, label %%on\n"    \
    "tell: ret i64 %%old\n"                                                                                  \
    "on: " extra " ret i64 %%x }"
#define STACK_MAP "call void (i64, i32, ...) @llvm.experimental.stackmap(i64 1, i32 0, i64 %%x)"

static void stack_maps_are_recompiled_only_by_the_host(void **state) {
    (void)state;
    for (int test = 0; test < 4; test++) {
        bool host_compiles = test & 1;
        compiler =
            (struct compiler){.host = session_open(ENGINE_ORC_RUNTIME_DYLD, host_compiles ? &compiling : NULL,
                                                   test & 2 ? JITSCOPE_LLVM_LAZY : 0)};
        struct session_module module = session_add(&compiler.host, COUNTS(STACK_MAP));
        session_function *work = session_find(&compiler.host, "work");
        assert_int_equal(session_heat(&compiler.host, work, 3, 3), host_compiles);
        assert_logged(host_compiles ? "recompiled work"
                                    : "work is hot, but is not recompiled: it has stack maps");
        assert_int_equal(compiler.saw_stack_maps, host_compiles);
        assert_int_equal(compiler.live_objects, host_compiles);
        assert_int_equal(work(5), 5);
        assert_int_equal(work(0), 2 * SESSION_HOT_COUNT + 1);
        session_remove(module);
        assert_int_equal(compiler.live_objects, 0);
        session_close(&compiler.host);
    }
}

static void a_statepoint_is_not_recompiled_behind_the_host(void **state) {
    (void)state;
    struct session_host host = session_open(ENGINE_MCJIT, NULL, 0);
    struct session_module module = session_add(
        &host,
        "declare i64 @labs(i64)\n"
        "define i64 @work(i64 %%x) gc \"statepoint-example\" { %%r = call i64 @labs(i64 %%x) ret i64 %%r }");
    assert_int_equal(session_heat(&host, session_find(&host, "work"), -3, 3), 0);
    assert_logged("work is hot, but is not recompiled: it has stack maps or statepoints");
    session_remove(module);
    session_close(&host);
}

static void when_the_host_fails_the_old_code_keeps_running(void **state) {
    (void)state;
    compiler = (struct compiler){session_open(ENGINE_ORC_DEFAULT, &compiling, 0), .failure = -ENOMEM};
    struct session_module module = session_add(&compiler.host, COUNTS(""));
    session_function *work = session_find(&compiler.host, "work");
    for (int i = 0; i < SESSION_HOT_COUNT; i++)
        work(1);
    assert_int_equal(jitscope_llvm_session_step(compiler.host.session, NULL), -ENOMEM);
    assert_logged("work keeps running its old code");
    assert_int_equal(session_heat(&compiler.host, work, 3, 3), 0);
    session_remove(module);
    assert_int_equal(compiler.live_objects, 0);
    session_close(&compiler.host);
}

int test_host_compiling(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stack_maps_are_recompiled_only_by_the_host),
        cmocka_unit_test(a_statepoint_is_not_recompiled_behind_the_host),
        cmocka_unit_test(when_the_host_fails_the_old_code_keeps_running),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
