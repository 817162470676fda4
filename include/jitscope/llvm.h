/* libjitscope-llvm: profilers and profile-guided optimisation for a JIT that is built on LLVM.
 *
 * Failures. A function that returns int gives 0 or a negative errno, sets its last parameter on success only,
 * and explains a failure to its log. Nothing here prints, and LLVM's diagnostics go to the log instead of
 * ending the process.
 *
 * Ownership. Arguments are borrowed for the call, unless a function says otherwise. Modules stay the
 * caller's.
 *
 * Options. A struct whose `struct_size` is not set is refused with -EINVAL, and one that uses a field which
 * this release lacks with -E2BIG.
 *
 * Threads. Any thread may call, under LLVM's own rule: one thread at a time in an LLVMContext. Only
 * jitscope_llvm_tiers_start() makes a thread.
 *
 * Modules must be valid, and are for the machine that the process runs on. Initialise LLVM's native target
 * and its assembly printer first.
 */
#ifndef JITSCOPE_LLVM_H
#define JITSCOPE_LLVM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <llvm-c/ExecutionEngine.h>
#include <llvm-c/LLJIT.h>

#ifdef __cplusplus
extern "C" {
#endif

struct jitscope_agent;   /* <jitscope/jitscope.h> */
struct jitscope_rt;      /* <jitscope/runtime.h> */
struct jitscope_profile; /* <jitscope/profile.h> */

/** The release of LLVM that this library was built for, such as 22. The process must use the same one. */
unsigned jitscope_llvm_release(void);

/* Messages */

enum jitscope_llvm_severity {
    JITSCOPE_LLVM_ERROR,   /**< Why a call is about to fail. */
    JITSCOPE_LLVM_WARNING, /**< Such as a stale function, or a warning of LLVM's. */
    JITSCOPE_LLVM_REMARK,  /**< What was promoted or recompiled. */
};

/** Where messages go. Wherever a log is asked for, NULL discards them. This struct will never grow. */
struct jitscope_llvm_log {
    /** `text` is lent for the call, and may hold any bytes of a function's name. */
    void (*message)(void *context, enum jitscope_llvm_severity severity, const char *text);
    void *context;
};

/* Running a module in this process */

/** Makes an LLJIT that jitscope_llvm_attach_lljit() can follow in every release of LLVM, and that finds the
 * process's symbols. The log is told why linking failed, and must outlive the JIT. Dispose of that with
 * LLVMOrcDisposeLLJIT(). Fails with -EINVAL. */
int jitscope_llvm_create_lljit(const struct jitscope_llvm_log *log, LLVMOrcLLJITRef *jit_out);

/** Gives this machine's CPU and features to each function that names none, and keeps inlining from changing
 * how 512-bit vectors are passed. MCJIT, which would compile for a generic CPU, then gives the same results
 * as ORC. Call it before optimising. */
void jitscope_llvm_target_host(LLVMModuleRef module);

/** Lets the module use the thread-local variables that the process exports, as std::call_once must. JIT code
 * emulates thread-local storage, and cannot reach them otherwise. Call it before optimising, but after adding
 * probes or applying a profile. The module can then run in this process alone. */
void jitscope_llvm_bind_thread_locals(LLVMModuleRef module);

/* Reporting an engine's code */

struct jitscope_llvm_attachment;

/** Zero the struct first: every field but its size is optional. NULL in its place means all defaults. */
struct jitscope_llvm_attach_options {
    /** `sizeof(struct jitscope_llvm_attach_options)`. Later releases only append fields. */
    size_t struct_size;
    const char *module;           /**< Groups the engine's functions in reports; NULL for the agent's. */
    const char *tier;             /**< Tells them from other compilations of the same functions. */
    struct jitscope_llvm_log log; /**< Is told of objects that could not be reported. Kept until detached. */
};

/** From now on, each object that the engine loads or frees is reported to the agent, which must outlive the
 * attachment. Call it before compiling. Fails with -EINVAL, -E2BIG or -ENOMEM. */
int jitscope_llvm_attach_mcjit(struct jitscope_agent *agent, LLVMExecutionEngineRef engine,
                               const struct jitscope_llvm_attach_options *options,
                               struct jitscope_llvm_attachment **attachment_out);

/** The same for an LLJIT that links with RuntimeDyld or with JITLink. With JITLink, it turns the JIT's debug
 * support on and takes over its object transform. Fails also with -ENOTSUP. */
int jitscope_llvm_attach_lljit(struct jitscope_agent *agent, LLVMOrcLLJITRef jit,
                               const struct jitscope_llvm_attach_options *options,
                               struct jitscope_llvm_attachment **attachment_out);

/** Reports at once the objects that JITLink has freed. JITLink does not announce them, so without this call
 * they are reported as later objects load, or on detaching. Other engines never need it. */
void jitscope_llvm_attachment_sweep(struct jitscope_llvm_attachment *attachment);

/** Unloads what is left and frees the attachment. Dispose of the engine first. Accepts NULL. */
void jitscope_llvm_detach(struct jitscope_llvm_attachment *attachment);

/* Passes */

/** Runs the passes that clang runs before it instruments. Call it on fresh IR, both before instrumenting and
 * before applying a profile: function hashes then agree with each other and with clang's. Fails with -EINVAL.
 */
int jitscope_llvm_prepare(LLVMModuleRef module, const struct jitscope_llvm_log *log);

/** Runs a pipeline, written as for `opt -passes`; NULL for "default<O2>". Unlike LLVMRunPasses with its
 * default options, it leaves a module with a profile fit for JITLink. Fails with -EINVAL. */
int jitscope_llvm_optimize(LLVMModuleRef module, const char *passes, const struct jitscope_llvm_log *log);

/* Instrumenting. A probe is a call to one of the `llvm.instrprof` intrinsics. */

/** Whether a frontend or a pass has put probes in the module. */
bool jitscope_llvm_has_probes(LLVMModuleRef module);

/** Takes every probe out. */
void jitscope_llvm_remove_probes(LLVMModuleRef module);

enum jitscope_llvm_probe_flags {
    /** One byte for each function, which says whether it ran. Such a profile cannot be applied. */
    JITSCOPE_LLVM_ENTRY_ONLY = 1 << 0,
};

/** Puts probes in every function that is not `noprofile` or `skipprofile`, in place of any that were there.
 * `flags` are any of `enum jitscope_llvm_probe_flags`. Fails with -EINVAL or -ENOMEM. */
int jitscope_llvm_add_probes(LLVMModuleRef module, uint64_t flags, const struct jitscope_llvm_log *log);

/** The `jitscope_rt_flags` of a runtime that can take this module's probes. */
uint64_t jitscope_llvm_runtime_flags(LLVMModuleRef module);

/** The functions that one module has in a runtime. */
struct jitscope_llvm_lowered;

enum jitscope_llvm_lower_flags {
    /** Loses no count when threads run the same code, at the price of a locked instruction for each. */
    JITSCOPE_LLVM_ATOMIC_COUNTERS = 1 << 0,
    /** Stores each count at once, for those who read while code runs. Otherwise a loop that calls nothing may
       keep its counts in registers until it ends. */
    JITSCOPE_LLVM_LIVE_COUNTERS = 1 << 1,
};

/** Registers the module's functions with the runtime, and turns its probes into code that counts there. The
 * module then needs no symbol of the runtime's, and can run in this process alone.
 *
 * `flags` are any of `enum jitscope_llvm_lower_flags`. Fails with -EINVAL for probes that contradict each
 * other or the runtime's flags, -ENOTSUP for probes that are unknown or that LLVM has already lowered, or as
 * jitscope_rt_function_register() does. The module is then unchanged.
 */
int jitscope_llvm_lower(LLVMModuleRef module, struct jitscope_rt *runtime, uint64_t flags,
                        const struct jitscope_llvm_log *log, struct jitscope_llvm_lowered **lowered_out);

/** Call it once the module's code is gone, and before its runtime is. The counts stay. Accepts NULL. */
void jitscope_llvm_lowered_destroy(struct jitscope_llvm_lowered *lowered);

/** A symbol that lowering added to the module: a table of the functions that can be called through a pointer.
 */
const char *jitscope_llvm_lowered_symbol(const struct jitscope_llvm_lowered *lowered);

/** Gives those functions their names in the profile. `address` is what the engine says that symbol's is.
 * Fails with -EINVAL, or as jitscope_rt_target_name() does. */
int jitscope_llvm_lowered_bind(struct jitscope_llvm_lowered *lowered, uint64_t address);

/* Applying a profile */

/** Gives the module branch weights, promotes the indirect calls where that will pay, and specialises memory
 * operations for their usual sizes. Optimise the module afterwards.
 *
 * A function that has changed since it was profiled draws a warning and is left as it was. The caller needs
 * the profile to itself. The first call sets LLVM's `-pgo-test-profile-file` for the whole process, and keeps
 * one descriptor open for it. Fails with -ENOTSUP for a frontend's or a coverage profile, -EINVAL, -ENOMEM,
 * or the errno of making a file in memory.
 */
int jitscope_llvm_apply_profile(LLVMModuleRef module, struct jitscope_profile *profile,
                                const struct jitscope_llvm_log *log);

/** The same from a raw, indexed or text file. Fails also as jitscope_profile_add_file() does. */
int jitscope_llvm_apply_file(LLVMModuleRef module, const char *path, const struct jitscope_llvm_log *log);

/** The same from what a runtime has counted so far. Its code may be running. */
int jitscope_llvm_apply_runtime(LLVMModuleRef module, struct jitscope_rt *runtime,
                                const struct jitscope_llvm_log *log);

/* Tiering: a module runs instrumented, and its hot functions are recompiled while it runs. */

struct jitscope_llvm_tiers;

/** The tier under which recompiled code is reported. */
#define JITSCOPE_LLVM_HOT_TIER "optimised"

/** Zero the struct first: every field but its size is optional. NULL in its place means all defaults. */
struct jitscope_llvm_tiers_options {
    /** `sizeof(struct jitscope_llvm_tiers_options)`. Later releases only append fields. */
    size_t struct_size;
    struct jitscope_agent *agent; /**< Is told of recompiled code. It must outlive the tiers. */
    const char *module;           /**< Groups that code in reports; NULL for the agent's. */
    const char *first_passes;     /**< Optimises the instrumented code, as in jitscope_llvm_optimize(). */
    const char *hot_passes;       /**< Optimises recompiled code. */
    uint64_t hot_count;           /**< A function is hot once its counters add up to this; 1,000,000. */
    struct jitscope_llvm_log log; /**< Kept, and called by whichever thread recompiles. */
};

/** Remembers the module, then turns it into its first tier: instrumented, optimised, and able to hand over.
 * Call jitscope_llvm_prepare() on unoptimised IR first. Give the module to any engine next, without running
 * more passes. Later tiers pass values and round as that engine does. Fast-math flags, which would let tiers
 * give different results, are dropped.
 *
 * Fails with -EINVAL, -E2BIG or -ENOMEM, after which the module is good only for disposing of.
 */
int jitscope_llvm_tiers_create(LLVMModuleRef module, const struct jitscope_llvm_tiers_options *options,
                               struct jitscope_llvm_tiers **tiers_out);

/** Stops, and frees the counters and all recompiled code. No tier may be running, or run later. Accepts NULL.
 */
void jitscope_llvm_tiers_destroy(struct jitscope_llvm_tiers *tiers);

/** A symbol that was added to the module: a table of its functions and globals. */
const char *jitscope_llvm_tiers_symbol(const struct jitscope_llvm_tiers *tiers);

/** Says where the engine put that symbol. Call it once. Fails with -EINVAL or -ENOMEM. */
int jitscope_llvm_tiers_bind(struct jitscope_llvm_tiers *tiers, uint64_t address);

/** Recompiles what has become hot, on the calling thread, and switches over. The module's code may be
 * running, and may be what calls. One thread at a time may step, and none while the background thread runs.
 *
 * `switched_out` may be NULL, and gets the number of functions and running loops that were switched. Fails
 * with -EINVAL or -ENOMEM; the old code then keeps running, and those functions are not tried again.
 */
int jitscope_llvm_tiers_step(struct jitscope_llvm_tiers *tiers, size_t *switched_out);

/** Starts a thread that steps until it is stopped. It takes no signals. Fails with -EINVAL before binding,
 * -EALREADY or -EAGAIN. */
int jitscope_llvm_tiers_start(struct jitscope_llvm_tiers *tiers);

/** Waits for that thread to end, if there is one. Call it before exit() runs LLVM's destructors. */
void jitscope_llvm_tiers_stop(struct jitscope_llvm_tiers *tiers);

#ifdef __cplusplus
}
#endif

#endif
