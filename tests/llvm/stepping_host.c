/* stepping-host BITCODE orc|mcjit lazy|eager HOT_COUNT SEED
 *
 * Calls the module's run(tick). There is no background thread: tick() steps the tiers at seeded points, so
 * that code changes in the middle of calls, and at the same places in each run. The log goes to stderr. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jitscope/llvm.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <llvm/Config/llvm-config.h>

enum { BITCODE = 1, ENGINE, LAZINESS, HOT_COUNT, SEED, ARGUMENT_COUNT };

/* Process-wide, because tick() has no arguments. */
static struct jitscope_llvm_tiers *tiers;
static unsigned seed;

static void print_message(void *context, enum jitscope_llvm_severity severity, const char *text) {
    (void)context;
    static const char *const prefixes[] = {[JITSCOPE_LLVM_ERROR] = "error: ",
                                           [JITSCOPE_LLVM_WARNING] = "warning: ",
                                           [JITSCOPE_LLVM_REMARK] = ""};
    fprintf(stderr, "%s%s\n", prefixes[severity], text);
}

static const struct jitscope_llvm_log stderr_log = {print_message, NULL};

static void require(bool has_worked, const char *action) {
    if (has_worked)
        return;
    fprintf(stderr, "error: cannot %s\n", action);
    _Exit(EXIT_FAILURE);
}

/* Gaps are of every scale, so that some code is replaced as soon as it runs and some long after. */
static void tick(void) {
    enum { SCALES = 12 };
    static _Thread_local unsigned gap, state;
    if (gap-- > 0)
        return;
    state = state ? state : seed;
    unsigned scale = rand_r(&state) % SCALES;
    gap = rand_r(&state) % (1U << scale);
    require(jitscope_llvm_tiers_step(tiers, NULL) == 0, "step");
}

struct engine {
    LLVMOrcThreadSafeContextRef owner;
    LLVMExecutionEngineRef mcjit;
    LLVMOrcLLJITRef orc;
};

static LLVMModuleRef read_module(struct engine *engine, const char *path) {
#if LLVM_VERSION_MAJOR < 21
    engine->owner = LLVMOrcCreateNewThreadSafeContext();
    LLVMContextRef context = LLVMOrcThreadSafeContextGetContext(engine->owner);
#else
    LLVMContextRef context = LLVMContextCreate();
    engine->owner = LLVMOrcCreateNewThreadSafeContextFromLLVMContext(context);
#endif
    LLVMMemoryBufferRef bitcode;
    LLVMModuleRef module;
    char *reason;
    require(!LLVMCreateMemoryBufferWithContentsOfFile(path, &bitcode, &reason), "read the bitcode");
    require(!LLVMParseBitcodeInContext2(context, bitcode, &module), "parse the bitcode");
    LLVMDisposeMemoryBuffer(bitcode);
    return module;
}

static void open_mcjit(struct engine *engine, LLVMModuleRef module) {
    struct LLVMMCJITCompilerOptions options;
    LLVMInitializeMCJITCompilerOptions(&options, sizeof options);
    char *reason;
    require(!LLVMCreateMCJITCompilerForModule(&engine->mcjit, module, &options, sizeof options, &reason),
            "create MCJIT");
}

static void open_orc(struct engine *engine, LLVMModuleRef module) {
    require(jitscope_llvm_create_lljit(&stderr_log, &engine->orc) == 0, "create an LLJIT");
    require(!LLVMOrcLLJITAddLLVMIRModule(engine->orc, LLVMOrcLLJITGetMainJITDylib(engine->orc),
                                         LLVMOrcCreateNewThreadSafeModule(module, engine->owner)),
            "add the module");
}

static void close_engine(const struct engine *engine) {
    if (engine->mcjit)
        LLVMDisposeExecutionEngine(engine->mcjit);
    else
        require(!LLVMOrcDisposeLLJIT(engine->orc), "dispose of the LLJIT");
    LLVMOrcDisposeThreadSafeContext(engine->owner);
}

static uint64_t look_up(const struct engine *engine, const char *name) {
    uint64_t address = engine->mcjit ? LLVMGetGlobalValueAddress(engine->mcjit, name) : 0;
    require(address || (engine->orc && !LLVMOrcLLJITLookup(engine->orc, &address, name)), "find a symbol");
    return address;
}

int main(int argc, char **argv) {
    require(argc == ARGUMENT_COUNT, "run without BITCODE orc|mcjit lazy|eager HOT_COUNT SEED");
    seed = strtoul(argv[SEED], NULL, 0);
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();

    struct engine engine = {0};
    LLVMModuleRef module = read_module(&engine, argv[BITCODE]);
    struct jitscope_llvm_tiers_options options = {
        sizeof options, .hot_count = strtoul(argv[HOT_COUNT], NULL, 0), .log = stderr_log,
        .flags = strcmp(argv[LAZINESS], "lazy") == 0 ? JITSCOPE_LLVM_LAZY : 0};
    require(jitscope_llvm_tiers_create(module, &options, &tiers) == 0, "create tiers");
    (strcmp(argv[ENGINE], "mcjit") == 0 ? open_mcjit : open_orc)(&engine, module);
    require(jitscope_llvm_tiers_bind(tiers, look_up(&engine, jitscope_llvm_tiers_symbol(tiers))) == 0,
            "bind");

    ((void (*)(void (*)(void)))look_up(&engine, "run"))(tick);
    jitscope_llvm_tiers_destroy(tiers);
    close_engine(&engine);
    return 0;
}
