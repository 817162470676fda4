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
 * Threads. Any thread may call, under LLVM's own rule: one thread at a time in an LLVMContext. Only starting
 * tiers or a session makes a thread.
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
    /** Inlines small functions, and then makes one increment of all that always run together. The profile is
       the same, and code with many tiny functions, such as C++, runs far faster. Counts reach the runtime
       only with jitscope_llvm_lowered_collect() or jitscope_llvm_lowered_destroy(), so they cannot also be
       live. */
    JITSCOPE_LLVM_MERGED_COUNTERS = 1 << 2,
};

/** Registers the module's functions with the runtime, and turns its probes into code that counts there. The
 * module then needs no symbol of the runtime's, and can run in this process alone.
 *
 * `flags` are any of `enum jitscope_llvm_lower_flags`. Fails with -EINVAL for probes that contradict each
 * other or the runtime's flags, -ENOTSUP for probes that are unknown or that LLVM has already lowered, or as
 * jitscope_rt_function_register() does. The module is then unchanged, unless merging counters failed.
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

/** Adds to the runtime what merged counters have counted since the last call; without them, does nothing.
 * Call it before the profile is read, written or reset. The code may be running. One thread at a time may
 * call. */
void jitscope_llvm_lowered_collect(struct jitscope_llvm_lowered *lowered);

/* Applying a profile */

/** Gives the module branch weights, promotes the indirect calls where that will pay, and specialises memory
 * operations for their usual sizes. Optimise the module afterwards.
 *
 * A function that has changed since it was profiled draws a warning and is left as it was. The caller needs
 * the profile to itself. Fails with -ENOTSUP for a frontend's or a coverage profile, -EINVAL, -ENOMEM, or the
 * errno of making a file in memory.
 */
int jitscope_llvm_apply_profile(LLVMModuleRef module, struct jitscope_profile *profile,
                                const struct jitscope_llvm_log *log);

/** The same from a raw, indexed or text file. Fails also as jitscope_profile_add_file() does. */
int jitscope_llvm_apply_file(LLVMModuleRef module, const char *path, const struct jitscope_llvm_log *log);

/** The same from what a runtime has counted so far. Its code may be running. */
int jitscope_llvm_apply_runtime(LLVMModuleRef module, struct jitscope_rt *runtime,
                                const struct jitscope_llvm_log *log);

/** Applies a sample profile, as `clang -fprofile-sample-use` does: it inlines the hot calls that the profile
 * has inlined, gives the module branch weights, and promotes indirect calls. Call it on fresh IR with line
 * tables, in place of jitscope_llvm_prepare(), and optimise the module afterwards. `text` is the profile in
 * LLVM's text format, and `name` is what messages call it. One thread at a time may call.
 *
 * A function whose lines no longer fit its samples draws a warning, and gets none of them. Fails with
 * -EBADMSG for bad text; -ENOTSUP for a binary profile, or one of calling contexts or pseudo-probes; -ENODATA
 * if the module has no line tables; -ENOENT if the profile has none of its functions, or -ESTALE if none
 * fits. After those the module can still be used. Fails also with -EINVAL, or the errno of making a file in
 * memory.
 */
int jitscope_llvm_apply_samples(LLVMModuleRef module, const char *text, size_t size, const char *name,
                                const struct jitscope_llvm_log *log);

/* Tiering: a module starts in code that is cheap to make and counts what it does. Its hot functions are
 * recompiled while it runs. */

struct jitscope_llvm_tiers;
struct jitscope_llvm_session;

/** The tiers under which code is reported. */
#define JITSCOPE_LLVM_COLD_TIER "baseline"
#define JITSCOPE_LLVM_WARM_TIER "instrumented"
#define JITSCOPE_LLVM_HOT_TIER "optimised"

enum jitscope_llvm_tiers_flags {
    /** Keeps most functions from the engine, and compiles each when it is first called, while the caller
       waits. If that fails, the log is told and the call faults. The first call may not come from a signal
       handler, unless the module itself installs that, nor after exit() has begun to destroy LLVM. Ignored on
       CPUs other than x86-64. */
    JITSCOPE_LLVM_LAZY = 1 << 0,
    /** A call to a function that neither the module defines nor the process exports is not left to the
       engine. It goes to whichever module of the session has exported that name most recently, as of the
       call. Needs a `session`. */
    JITSCOPE_LLVM_LATE_CALLS = 1 << 1,
    /** If the module was started, a forked child that runs it for long gets a thread of its own. */
    JITSCOPE_LLVM_FOLLOW_FORKS = 1 << 2,
};

/** Zero the struct first: every field but its size is optional. NULL in its place means all defaults. */
struct jitscope_llvm_tiers_options {
    /** `sizeof(struct jitscope_llvm_tiers_options)`. Later releases only append fields. */
    size_t struct_size;
    struct jitscope_agent
        *agent;         /**< Is told of the code that the library loads. It must outlive the tiers. */
    const char *module; /**< Groups that code in reports; NULL for the agent's. */
    /** Optimises all that the engine is given, as in jitscope_llvm_optimize(). By default, only what will
       never be recompiled is optimised. */
    const char *first_passes;
    const char *hot_passes; /**< Optimises recompiled code; "default<O2>". */
    uint64_t hot_count;     /**< A function is hot once its counters add up to this; 1,000,000. */
    /** Kept, and called by whichever thread compiles. It may not call this library, or tiered code. */
    struct jitscope_llvm_log log;
    /** Lets calls be inlined from the session's other modules. It must outlive the tiers. */
    struct jitscope_llvm_session *session;
    uint64_t flags; /**< Any of `enum jitscope_llvm_tiers_flags`. */
    /** NULL, or the only names that anything outside the module will look up, ending with NULL. */
    const char *const *exports;
};

/** Remembers the module, then turns it into its first tier. Give the module to any engine next, without
 * running more passes. Later tiers pass values and round as that engine does. Fast-math flags, which would
 * let tiers give different results, are dropped.
 *
 * Fails with -EINVAL, -E2BIG or -ENOMEM, after which the module is good only for disposing of.
 */
int jitscope_llvm_tiers_create(LLVMModuleRef module, const struct jitscope_llvm_tiers_options *options,
                               struct jitscope_llvm_tiers **tiers_out);

/** Stops, and frees the counters and all code that the library made of the module. No tier of it may be
 * running, or run later. In a session, call this before the engine frees the module. Accepts NULL. */
void jitscope_llvm_tiers_destroy(struct jitscope_llvm_tiers *tiers);

/** A symbol that was added to the module: a table of its functions and globals. */
const char *jitscope_llvm_tiers_symbol(const struct jitscope_llvm_tiers *tiers);

/** Says where the engine put that symbol. Call it once, and for a lazy module before any of its code runs.
 * Fails with -EINVAL or -ENOMEM. */
int jitscope_llvm_tiers_bind(struct jitscope_llvm_tiers *tiers, uint64_t address);

/** Recompiles what has become hot, on the calling thread, and switches over. The module's code may be
 * running, and may be what calls.
 *
 * `switched_out` may be NULL, and gets the number of functions and running loops that were switched. Fails
 * with -EINVAL or -ENOMEM; the old code then keeps running, and those functions are not tried again.
 */
int jitscope_llvm_tiers_step(struct jitscope_llvm_tiers *tiers, size_t *switched_out);

/** Has a background thread step the module until it is stopped. All modules of a session share one thread,
 * and so do all that have none. It takes no signals. While it runs, a lazy module's first calls are compiled
 * on a second, short-lived one. Fails with -EINVAL before binding, -EALREADY or -EAGAIN.
 */
int jitscope_llvm_tiers_start(struct jitscope_llvm_tiers *tiers);

/** Abandons any recompilation of the module, and waits for LLVM to leave it. The thread ends once it has no
 * module left. Call this before exit() runs LLVM's destructors. */
void jitscope_llvm_tiers_stop(struct jitscope_llvm_tiers *tiers);

/** For a process that is ending, and that will not destroy LLVM: abandons the same, but does not wait. The
 * module's code keeps running. Nothing more is recompiled, and the agent is not used again. */
void jitscope_llvm_tiers_abandon(struct jitscope_llvm_tiers *tiers);

/** Sets LLVM's process-wide handlers for fatal errors and for failed allocations. Either then ends only the
 * recompilation that it happens in, whose memory is lost. Anywhere else, `otherwise` is called, and must not
 * return. */
void jitscope_llvm_handle_fatal_errors(void (*otherwise)(const char *reason));

/* Sessions: modules that call each other, and that come and go. */

/** A symbol that a recompiled module needs. Its name is unique in the process. This struct will never grow.
 */
struct jitscope_llvm_import {
    const char *name;
    uint64_t address;
};

/** An optimised module for the host to compile. All of it is lent for the call. */
struct jitscope_llvm_recompiled {
    size_t struct_size;
    LLVMModuleRef module; /**< In a context of its own. The host may change it. */
    const char *symbol;   /**< The one that it exports. */
    const struct jitscope_llvm_import *imports;
    size_t import_count;
};

/** Zero the struct first: every field but its size is optional. NULL in its place means all defaults. */
struct jitscope_llvm_session_options {
    /** `sizeof(struct jitscope_llvm_session_options)`. Later releases only append fields. */
    size_t struct_size;
    void *context; /**< For the callbacks. */
    /** Compiles and links in place of the library, for the same calling conventions as the first tier, and
       gives the address of the symbol and a handle of the host's choosing. Returns 0 or a negative errno. It
       runs on the thread that steps, and may not step, stop or destroy. Without it, no function is recompiled
       that has stack maps, patch points or a garbage collector. */
    int (*compile)(void *context, const struct jitscope_llvm_recompiled *recompiled, uint64_t *address_out,
                   void **handle_out);
    /** Frees what `compile` made, once nothing can reach it. It may not call this library. */
    void (*release)(void *context, void *handle);
    /** Is asked when a late call finds no such function, on the calling thread. It may add a module to the
       session, or give the address of a function of the host's. If there is still none, the log is told and
       the call faults. */
    uint64_t (*resolve)(void *context, const char *name);
};

/** Fails with -EINVAL, -E2BIG or -ENOMEM. */
int jitscope_llvm_session_create(const struct jitscope_llvm_session_options *options,
                                 struct jitscope_llvm_session **session_out);

/** Stops. Destroy the tiers of its modules first. Accepts NULL. */
void jitscope_llvm_session_destroy(struct jitscope_llvm_session *session);

/** As for one module's tiers, but for all of the session's, those that are bound later included. */
int jitscope_llvm_session_step(struct jitscope_llvm_session *session, size_t *switched_out);
int jitscope_llvm_session_start(struct jitscope_llvm_session *session);
void jitscope_llvm_session_stop(struct jitscope_llvm_session *session);

/** Frees the code that has been replaced for good, and returns how many compilations that was. Call it
 * only while no code of the session is on any thread's stack. */
size_t jitscope_llvm_session_collect(struct jitscope_llvm_session *session);

#ifdef __cplusplus
}
#endif

#endif
