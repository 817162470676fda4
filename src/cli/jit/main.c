/* The program behind `jitscope jit`. It is a host like any other, and knows the libraries only by their
 * public headers.
 *
 * It reads a module (load.h), instruments or optimises it, does a linker's work (host.h), compiles it
 * (engine.h), and then becomes the program: main() runs on this thread, and its exit is ours. */
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <unistd.h>

#include <jitscope/runtime.h>

#include "base/file.h"
#include "base/must.h"
#include "base/text.h"
#include "cli/command/messages.h"
#include "cli/jit/ending.h"
#include "cli/jit/engine.h"
#include "cli/jit/events.h"
#include "cli/jit/heap.h"
#include "cli/jit/host.h"
#include "cli/jit/load.h"
#include "cli/jit/log.h"
#include "cli/jit/options.h"
#include "cli/jit/samples.h"
#include "format/file_guard.h"

typedef int main_function(int argc, char **argv, char **environment);
typedef void constructor(int argc, char **argv, char **environment);
typedef void destructor(void);

/* Process-wide, because the program may end from any thread, by calling exit(). */
static struct {
    struct jitscope_jit_options options;
    struct jitscope_llvm_log log;
    const char *name;
    struct jitscope_agent *agent;
    struct jitscope_jit_engine engine;
    LLVMModuleRef module;

    char *profile_path;
    pid_t process;
    struct jitscope_rt *runtime;
    struct jitscope_llvm_lowered *lowered;
    struct jitscope_llvm_tiers *tiers;

    uint64_t main, constructors, destructors;
} run;

/* A step that fails has told the log why, unless memory ran out. */
static void require(int result) {
    if (result == -ENOMEM)
        jitscope_cli_say("out of memory");
    if (result < 0)
        _exit(JITSCOPE_JIT_FAILED);
}

/* The same for a step that has no log. */
static void require_to(const char *action, int result) {
    if (result < 0)
        _exit(jitscope_cli_fail(JITSCOPE_JIT_FAILED, "cannot %s: %s", action, strerror(-result)));
}

/* Ending */

static void write_profile(void) {
    jitscope_llvm_lowered_collect(run.lowered);
    int result = jitscope_rt_write_file(run.runtime, jitscope_llvm_release(), run.profile_path);
    if (result < 0)
        jitscope_cli_say("cannot write %s: %s", run.profile_path, strerror(-result));
    else if ((result = jitscope_rt_status(run.runtime)) < 0)
        jitscope_cli_say("warning: %s lacks some call targets and sizes, for which there was no room: %s",
                         run.profile_path, strerror(-result));
}

/* Runs after the program's own exit handlers. */
static void finish(void) {
    for (destructor *const *function = (destructor **)run.destructors; *function; function++)
        (*function)();
    /* A forked child would put its counts in the place of its parent's. */
    if (run.runtime && getpid() == run.process)
        write_profile();
    if (run.tiers)
        jitscope_llvm_tiers_abandon(run.tiers);
    jitscope_agent_close(run.agent);
}

/* Compiling */

/* Finds out now, rather than after a long run, whether the profile can be written. The program may change
 * folder. */
static void choose_profile_path(const char *path) {
    struct jitscope_error error;
    struct jitscope_output output;
    if (jitscope_output_check_input(path, run.options.argv[0], &error) < 0 ||
        jitscope_output_check_kind(path, JITSCOPE_FILE_RAW_PROFILE, &error) < 0 ||
        jitscope_output_open(path, &error, &output) < 0)
        require(JITSCOPE_JIT_FAIL("%s", error.message));
    jitscope_output_abandon(&output);
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
    run.profile_path = jitscope_must_format("%s%s%s", folder ? folder : "", folder ? "/" : "", path);
    free(folder);
}

static void instrument(bool keeps_probes) {
    choose_profile_path(run.options.profile_generate);
    if (!keeps_probes)
        require(jitscope_llvm_add_probes(run.module, run.options.entry_only ? JITSCOPE_LLVM_ENTRY_ONLY : 0,
                                         &run.log));
    struct jitscope_rt_options options = {sizeof options, .flags = jitscope_llvm_runtime_flags(run.module)};
    require_to("make counters", jitscope_rt_create(&options, &run.runtime));
    uint64_t flags = run.options.atomic_counters ? JITSCOPE_LLVM_ATOMIC_COUNTERS : 0;
    if (run.options.level > 0)
        flags |= JITSCOPE_LLVM_MERGED_COUNTERS;
    require(jitscope_llvm_lower(run.module, run.runtime, flags, &run.log, &run.lowered));
}

static void use_profile(const char *path) {
    if (!jitscope_jit_is_sample_profile(path)) {
        require(jitscope_llvm_prepare(run.module, &run.log));
        require(jitscope_llvm_apply_file(run.module, path, &run.log));
    } else if (run.options.print_promotions) {
        require(JITSCOPE_JIT_FAIL("--print-promotions is not for a sample profile, which %s is", path));
    } else {
        require(jitscope_jit_apply_samples(run.module, path, &run.log));
    }
}

/* So that a recording of this run tells the blocks of one line apart, as its sample profile must. */
static void prepare_for_sampling(void) {
    if (LLVMGetNamedMetadataNumOperands(run.module, "llvm.dbg.cu"))
        require(jitscope_llvm_optimize(run.module, "function(add-discriminators)", &run.log));
}

static void make_first_tier(void) {
    static const char *const exports[] = {"main", JITSCOPE_JIT_CONSTRUCTORS, JITSCOPE_JIT_DESTRUCTORS, NULL};
    /* What is missing is usually always inlined. Otherwise only the optimiser can tell whether it is needed.
     */
    if (jitscope_jit_lacks_imports(run.module))
        require(jitscope_llvm_optimize(run.module, "globaldce,always-inline,globaldce", &run.log));
    if (jitscope_jit_lacks_imports(run.module))
        require(jitscope_llvm_optimize(run.module, run.options.passes, &run.log));
    struct jitscope_llvm_tiers_options options = {
        .struct_size = sizeof options,
        .agent = run.agent,
        .first_passes = run.options.level == 0 ? run.options.passes : NULL,
        .hot_passes = run.options.passes,
        .hot_count = run.options.hot_count,
        .log = run.log,
        .flags = JITSCOPE_LLVM_LAZY | JITSCOPE_LLVM_FOLLOW_FORKS,
        .exports = exports,
    };
    jitscope_llvm_handle_fatal_errors(jitscope_jit_give_up);
    require(jitscope_llvm_tiers_create(run.module, &options, &run.tiers));
}

/* The code generator knows the sizes, and warns when a function has this attribute. */
static void limit_frames(uint64_t bytes) {
    char *limit = jitscope_must_format("%" PRIu64, bytes);
    for (LLVMValueRef function = LLVMGetFirstFunction(run.module); function;
         function = LLVMGetNextFunction(function))
        LLVMAddTargetDependentFunctionAttr(function, "warn-stack-size", limit);
    free(limit);
}

static bool forbids_optimising(LLVMValueRef function) {
    static const char name[] = "optnone";
    return LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                       LLVMGetEnumAttributeKindForName(name, sizeof name - 1));
}

static void transform(void) {
    const struct jitscope_jit_options *options = &run.options;
    bool optimizes_by_profile = options->profile_use || options->reoptimize;
    if (optimizes_by_profile && forbids_optimising(LLVMGetNamedFunction(run.module, "main")))
        jitscope_jit_say(JITSCOPE_LLVM_WARNING,
                         "%s was made at -O0, which forbids optimising it; see `jitscope jit --help`",
                         run.name);

    bool keeps_probes =
        options->profile_generate && !options->entry_only && jitscope_llvm_has_probes(run.module);
    if (!keeps_probes)
        jitscope_llvm_remove_probes(run.module);
    if (!keeps_probes && options->profile_generate)
        require(jitscope_llvm_prepare(run.module, &run.log));
    if (options->profile_generate)
        instrument(keeps_probes);
    else if (options->profile_use)
        use_profile(options->profile_use);
    else if (!options->reoptimize)
        prepare_for_sampling();

    /* Only now, because what a function calls can decide where LLVM puts its counters. */
    jitscope_jit_bind_to_host(run.module);
    jitscope_llvm_target_host(run.module);
    if (options->has_frame_limit)
        limit_frames(options->frame_limit);
    jitscope_jit_list_constructors(run.module);
    if (options->reoptimize)
        make_first_tier();
    else
        require(jitscope_llvm_optimize(run.module, options->passes, &run.log));
}

static uint64_t look_up(const char *name) {
    uint64_t address;
    require(jitscope_jit_engine_look_up(&run.engine, name, &address));
    return address;
}

static void load_libraries(void) {
    for (size_t i = 0; i < run.options.libraries.count; i++)
        if (!dlopen(run.options.libraries.items[i], RTLD_NOW | RTLD_GLOBAL))
            require(JITSCOPE_JIT_FAIL("cannot load %s", dlerror()));
}

static void compile(void) {
    require(jitscope_jit_check_imports(run.module));
    struct jitscope_llvm_attach_options options = {
        sizeof options, .tier = run.tiers || run.lowered ? JITSCOPE_LLVM_WARM_TIER : NULL, .log = run.log};
    require(jitscope_jit_engine_add(&run.engine, run.options.mcjit, run.module, run.agent, &options));
    run.main = look_up("main");
    run.constructors = look_up(JITSCOPE_JIT_CONSTRUCTORS);
    run.destructors = look_up(JITSCOPE_JIT_DESTRUCTORS);
    if (run.lowered)
        require_to("name call targets", jitscope_llvm_lowered_bind(
                                            run.lowered, look_up(jitscope_llvm_lowered_symbol(run.lowered))));
    if (run.tiers)
        require(jitscope_llvm_tiers_bind(run.tiers, look_up(jitscope_llvm_tiers_symbol(run.tiers))));
}

/* Running */

static _Noreturn void start_program(int argc, char **argv) {
    program_invocation_name = argv[0];
    program_invocation_short_name = (char *)run.name;
    run.process = getpid();
    if (atexit(finish) != 0)
        jitscope_must_give_up();
    if (run.tiers)
        require(jitscope_llvm_tiers_start(run.tiers));
    errno = 0;

    pthread_cleanup_push(jitscope_jit_stop_tiers_when_alone, run.tiers);
    for (constructor *const *function = (constructor **)run.constructors; *function; function++)
        (*function)(argc, argv, environ);
    exit(((main_function *)run.main)(argc, argv, environ));
    pthread_cleanup_pop(false);
}

int main(int argc, char **argv) {
    jitscope_jit_options_parse(argc, argv, &run.options);
    const char *path = run.options.argv[0];
    run.name = jitscope_text_base_name(path);
    run.log = jitscope_jit_log(run.options.print_promotions);
    require_to("report code", jitscope_agent_open(&(struct jitscope_options){sizeof(struct jitscope_options),
                                                                             .module = run.name},
                                                  &run.agent));
    if (run.options.print_events)
        require_to("print events", jitscope_jit_print_events(run.agent));

    load_libraries();
    jitscope_jit_engine_open(&run.engine, &run.log);
    require(jitscope_jit_load(path, run.engine.context, &run.module));
    transform();
    compile();
    jitscope_jit_retire_heap();
    start_program(run.options.argc, run.options.argv);
}
