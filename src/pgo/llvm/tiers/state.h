/* Tiering: a function starts in code that is cheap to make, is instrumented once it is warm, and is optimised
 * with those counts once it is hot.
 *
 *   first_tier.h  rewrites the host's module. Each function gets a role (roles.h), and the IR is kept
 *                 (source.h). A function is simplified once (settle.h), and all its tiers start from that.
 *   on_demand.h   compiles a deferred function when its gate (gates.h) is first reached
 *   quick.h       makes the first two tiers, which count (counting.h) and hand over at loops (loops.h)
 *   policy.h      decides what is warm or hot, and when optimised code no longer fits the program
 *   recompile.h   takes one order through plan.h, next_tier.h and unit.h, and switches over (routes.h)
 *   background.c  is the thread that does so, step by step (stepping.h)
 *
 * The engine owns all variables, and a function has one address for all its life. The library's own code
 * finds both through a table in the engine's module, and is loaded apart from the engine, which therefore
 * need not be safe for a second thread. docs/llvm.md says more.
 *
 * This header has what they share. The session's lock guards every field that is not atomic. Generated code
 * adds to counts with no lock, so threads can lose a few.
 */
#ifndef JITSCOPE_PGO_LLVM_TIERS_STATE_H
#define JITSCOPE_PGO_LLVM_TIERS_STATE_H

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include <jitscope/llvm.h>
#include <llvm-c/TargetMachine.h>

#include "base/strings.h"
#include "pgo/llvm/ir.h"

enum jitscope_role {
    JITSCOPE_ROLE_OPAQUE,   /* later tiers have its address and nothing else */
    JITSCOPE_ROLE_VISIBLE,  /* they may also inline it, or fold loads from it */
    JITSCOPE_ROLE_RESIDENT, /* a visible function whose first code is the engine's, and is instrumented */
    JITSCOPE_ROLE_DEFERRED, /* one whose first code is made when it is called */
};

enum jitscope_tier_level { JITSCOPE_BASELINE, JITSCOPE_COUNTING, JITSCOPE_OPTIMISED, JITSCOPE_TIERS };

/* A count, and how it stood when it was last looked at. */
struct jitscope_tier_meter {
    atomic_ulong count;
    uint64_t seen, recent;
};

enum { JITSCOPE_TIER_SITE_VALUES = 12 };

/* The commonest targets of a call, or sizes of a copy. libjitscope-rt's sites are exact, but can be neither
 * freed with their module nor made to forget. */
struct jitscope_tier_site {
    struct {
        atomic_ulong value;
        atomic_ulong count;     /* never too low */
        atomic_ulong inherited; /* the part of it that may belong to values which had this place before */
    } seen[JITSCOPE_TIER_SITE_VALUES];
    atomic_ulong faded; /* the sum of the counts when they were last faded */
};

/* A loop's time in one of the tiers that it can leave. */
struct jitscope_loop_stay {
    struct jitscope_tier_meter trips;
    atomic_ulong mask;       /* the loop polls when these bits of its trips are 0 */
    atomic_uintptr_t resume; /* the next tier's code that carries a call on from here */
    atomic_ulong last_call;  /* the last to be sent there, unless the whole function has moved up too */
    bool is_tried;
};

struct jitscope_tier_loop {
    struct jitscope_loop_stay in[JITSCOPE_OPTIMISED];
    struct jitscope_tier_function *function;
    struct jitscope_tier_loop *outer;
    const char *obstacle; /* why no call can be moved here, or NULL */
    unsigned generation;  /* how many times its optimised code has stopped fitting */
};

/* Likewise for a function. Its heat is the sum of all that it counts there. */
struct jitscope_function_stay {
    struct jitscope_tier_meter calls;
    uint64_t seen_heat, recent_heat;
    uint64_t spent_heat; /* what has been acted on */
    bool is_tried;
};

struct jitscope_tier_function {
    atomic_uintptr_t forward; /* where its gate or entry check passes calls on to */
    void (*at_closed_gate)(struct jitscope_tier_function *function);
    atomic_uintptr_t entry;         /* where optimised code calls it */
    atomic_uintptr_t identity;      /* what a pointer to it holds; 0 once its module is gone */
    atomic_uint tier;               /* that new calls get */
    atomic_uintptr_t highest_stack; /* that its baseline code has been seen at */

    struct jitscope_llvm_tiers *tiers;
    uint32_t symbol;
    enum jitscope_role role;
    const char *obstacle; /* why it is opaque */
    size_t size;          /* in instructions */
    enum { JITSCOPE_RAW, JITSCOPE_SETTLING, JITSCOPE_SETTLED } form;
    LLVMLinkage linkage;
    bool is_exported, is_inlinable, has_stack_maps, may_handle_signal;
    char *labels; /* the addresses that stand for its computed gotos' labels */
    size_t label_count;
    uint8_t *gate;
    uintptr_t code[JITSCOPE_TIERS]; /* that the library has made */

    struct jitscope_function_stay in[JITSCOPE_OPTIMISED];
    atomic_ulong *counters; /* NULL until it is instrumented */
    struct jitscope_tier_site *sites;
    struct jitscope_tier_loop *loops; /* outer loops come before inner ones */
    size_t counter_count, site_count, loop_count;
    uint64_t counting_since; /* in the process's CPU time */
    unsigned generation;
    bool is_suspended; /* it counts for a while, although it has optimised code */
    bool is_remarked, cannot_count;
};

/* A global that has a place in the engine's table. */
struct jitscope_tier_symbol {
    enum jitscope_role role;
    bool is_weak;
    struct jitscope_tier_function *function; /* if the module has its body */
    uintptr_t address;
};

struct jitscope_llvm_tiers {
    struct jitscope_llvm_session *session;
    struct jitscope_llvm_tiers *newer, *older;
    size_t references; /* the host's, and those of other modules' code, which reads `functions` */
    struct jitscope_agent *agent;
    char *module, *hot_passes;
    uint64_t hot_count, flags;
    struct jitscope_llvm_log log;

    struct jitscope_strings names;                       /* a symbol's number is that of its name */
    JITSCOPE_ARRAY(struct jitscope_tier_symbol) symbols; /* number N is item N - 1 */
    struct jitscope_tier_function *functions, *functions_end;
    size_t deferred_count;
    struct jitscope_ir_symbol table_symbol;
    struct jitscope_strings open_targets;
    uint32_t calibration_symbol; /* an index; open target N has the Nth symbol after this one */
    JITSCOPE_ARRAY(struct jitscope_late_name *) late_names;

    LLVMMemoryBufferRef bitcode;
    char *data_layout;
    LLVMModuleRef source; /* the bitcode, while it is open */
    bool source_has_changed;
    uint8_t *gates;
    struct jitscope_tier_unit *units;

    atomic_bool has_run; /* since it was last looked at */
    double urgency;
    bool is_bound, is_started, is_abandoned, is_gone;
};

struct jitscope_llvm_session {
    struct jitscope_llvm_session_options options;
    bool shares_code; /* false for the one that holds modules which were given none */
    struct jitscope_llvm_session *next;

    /* In the order in which they are taken: for starting and stopping; for a whole step; for being inside
     * LLVM without the last, which a fork waits for. */
    pthread_mutex_t thread_lock, step_lock, busy_lock, lock;
    struct jitscope_llvm_tiers *newest;
    struct jitscope_table functions;  /* by identity */
    struct jitscope_table late_names; /* by hash */
    struct jitscope_cxx_simplifier *simplifier;
    LLVMTargetMachineRef machines[JITSCOPE_OPTIMISED];
    LLVMTargetMachineRef step_machines[JITSCOPE_TIERS]; /* under `step_lock` */
    char *demand_stack, *demand_reserve;

    struct jitscope_tier_unit *recompiling;
    pthread_cond_t recompiled;
    atomic_bool is_unwanted; /* that recompilation */
    atomic_int forks_waiting;
    atomic_bool has_gates;
    bool is_paused_for_fork;

    sem_t wake, stop;
    pthread_t thread;
    bool is_started;
    atomic_bool has_thread, thread_must_end;
    size_t started_count;
    void (*_Atomic follow_fork)(
        struct jitscope_llvm_session *session); /* in a child that has no thread yet */
    atomic_ulong ticks_since_fork;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared
#define JITSCOPE_EACH_TIERS(item, session)                                                                   \
    for (struct jitscope_llvm_tiers *item = (session)->newest; item; item = item->older)
#define JITSCOPE_EACH_TIER_FUNCTION(item, tiers)                                                             \
    for (struct jitscope_tier_function *item = (tiers)->functions; item != (tiers)->functions_end; item++)
// NOLINTEND(bugprone-macro-parentheses)

static inline uint64_t jitscope_count_read(const atomic_ulong *count) {
    return atomic_load_explicit(count, memory_order_relaxed);
}

static inline void jitscope_count_write(atomic_ulong *count, uint64_t value) {
    atomic_store_explicit(count, value, memory_order_relaxed);
}

static inline uint64_t jitscope_calls_in(const struct jitscope_tier_function *function,
                                         enum jitscope_tier_level tier) {
    return jitscope_count_read(&function->in[tier].calls.count);
}

static inline uint64_t jitscope_trips_in(const struct jitscope_tier_loop *loop,
                                         enum jitscope_tier_level tier) {
    return jitscope_count_read(&loop->in[tier].trips.count);
}

static inline bool jitscope_role_counts(enum jitscope_role role) {
    return role == JITSCOPE_ROLE_RESIDENT || role == JITSCOPE_ROLE_DEFERRED;
}

static inline const char *jitscope_tier_function_name(const struct jitscope_tier_function *function) {
    return jitscope_strings_text(&function->tiers->names, function->symbol);
}

/* Returns NULL when memory runs out. The symbol is lent until the next is added. */
struct jitscope_tier_symbol *jitscope_tiers_add_symbol(struct jitscope_llvm_tiers *tiers,
                                                       LLVMValueRef global);

/* These give NULL if there is none of that name. */
struct jitscope_tier_symbol *jitscope_tiers_find_symbol(const struct jitscope_llvm_tiers *tiers,
                                                        const char *name);
struct jitscope_tier_function *jitscope_tiers_find_function(const struct jitscope_llvm_tiers *tiers,
                                                            LLVMValueRef global);

/* The function at an address, if the module's code may rely on it; otherwise NULL. */
struct jitscope_tier_function *jitscope_tiers_function_at(const struct jitscope_llvm_tiers *tiers,
                                                          uintptr_t address);

/* Drops a reference. The last frees what code can still read of a module that is gone. */
void jitscope_tiers_release(struct jitscope_llvm_tiers *tiers);

#endif
