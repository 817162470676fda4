#include "llvm/engine.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

#include <llvm-c/IRReader.h>
#include <llvm-c/OrcEE.h>
#include <llvm/Config/llvm-config.h>

static char logged[16384];

static void remember(void *context, enum jitscope_llvm_severity severity, const char *text) {
    (void)context, (void)severity;
    size_t length = strlen(logged);
    snprintf(logged + length, sizeof logged - length, "%s\n", text);
}

const struct jitscope_llvm_log test_log = {remember, NULL};

void assert_logged(const char *text) {
    if (!strstr(logged, text))
        fail_msg("`%s` is not in the log:\n%s", text, logged);
    forget_log();
}

int count_logged(const char *text) {
    int count = 0;
    for (const char *place = logged; (place = strstr(place, text)); place++)
        count++;
    return count;
}

void forget_log(void) {
    *logged = 0;
}

int count_tiering_threads(void) {
    glob_t names;
    assert_int_equal(glob("/proc/self/task/*/comm", 0, NULL, &names), 0);
    int count = 0;
    for (size_t i = 0; i < names.gl_pathc; i++) {
        char name[32] = "";
        FILE *file = fopen(names.gl_pathv[i], "re");
        count += file && fgets(name, sizeof name, file) && strcmp(name, "jitscope-tiers\n") == 0;
        if (file)
            fclose(file);
    }
    globfree(&names);
    return count;
}

static void assert_no_error(LLVMErrorRef error) {
    if (error)
        fail_msg("%s", LLVMGetErrorMessage(error));
}

static LLVMOrcObjectLayerRef create_runtime_dyld(void *context, LLVMOrcExecutionSessionRef session,
                                                 const char *triple) {
    (void)context, (void)triple;
    return LLVMOrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManager(session);
}

static struct engine create_context(void) {
    struct engine engine = {0};
#if LLVM_VERSION_MAJOR < 21
    engine.owner = LLVMOrcCreateNewThreadSafeContext();
    engine.context = LLVMOrcThreadSafeContextGetContext(engine.owner);
#else
    engine.context = LLVMContextCreate();
    engine.owner = LLVMOrcCreateNewThreadSafeContextFromLLVMContext(engine.context);
#endif
    return engine;
}

struct engine engine_open(enum engine_kind kind) {
    struct engine engine = create_context();
    if (kind == ENGINE_MCJIT) {
        char *reason;
        assert_false(
            LLVMCreateMCJITCompilerForModule(&engine.mcjit, engine_parse(&engine, ""), NULL, 0, &reason));
        return engine;
    }
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    if (kind == ENGINE_ORC_RUNTIME_DYLD)
        LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(builder, create_runtime_dyld, NULL);
    assert_no_error(LLVMOrcCreateLLJIT(&engine.orc, builder));
    return engine;
}

LLVMTargetMachineRef engine_create_machine(const char *cpu, const char *features, LLVMCodeModel model) {
    LLVMTargetRef target;
    char *reason;
    assert_false(LLVMGetTargetFromTriple(LLVM_HOST_TRIPLE, &target, &reason));
    return LLVMCreateTargetMachine(target, LLVM_HOST_TRIPLE, cpu, features, LLVMCodeGenLevelDefault,
                                   LLVMRelocPIC, model);
}

struct engine engine_open_for(const char *cpu, const char *features, LLVMCodeModel model) {
    struct engine engine = create_context();
    LLVMTargetMachineRef machine = engine_create_machine(cpu, features, model);
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(
        builder, LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(machine));
    assert_no_error(LLVMOrcCreateLLJIT(&engine.orc, builder));
    return engine;
}

void engine_close(struct engine *engine) {
    if (engine->mcjit)
        LLVMDisposeExecutionEngine(engine->mcjit);
    else
        assert_no_error(LLVMOrcDisposeLLJIT(engine->orc));
    LLVMOrcDisposeThreadSafeContext(engine->owner);
}

LLVMModuleRef engine_parse(const struct engine *engine, const char *text) {
    LLVMModuleRef module;
    char *reason;
    if (LLVMParseIRInContext(engine->context,
                             LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "test.ll"),
                             &module, &reason))
        fail_msg("%s", reason);
    return module;
}

void engine_add(const struct engine *engine, LLVMModuleRef module, LLVMOrcResourceTrackerRef tracker) {
    if (engine->mcjit) {
        LLVMAddModule(engine->mcjit, module);
        return;
    }
    LLVMOrcThreadSafeModuleRef owned = LLVMOrcCreateNewThreadSafeModule(module, engine->owner);
    assert_no_error(
        tracker ? LLVMOrcLLJITAddLLVMIRModuleWithRT(engine->orc, tracker, owned)
                : LLVMOrcLLJITAddLLVMIRModule(engine->orc, LLVMOrcLLJITGetMainJITDylib(engine->orc), owned));
}

uint64_t engine_look_up(const struct engine *engine, const char *name) {
    uint64_t address = 0;
    if (engine->mcjit)
        address = LLVMGetGlobalValueAddress(engine->mcjit, name);
    else
        assert_no_error(LLVMOrcLLJITLookup(engine->orc, &address, name));
    assert_int_not_equal(address, 0);
    return address;
}
