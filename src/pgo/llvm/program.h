/* libjitscope-llvm, which gives an LLVM JIT profiling and profile-guided recompilation. It is written against
 * LLVM-C, with ir.h for what that lacks and cxx_abi.h for the one way round it. It does four jobs, and the
 * last is built on the two before it:
 *
 *   attaching      attach.c and jitlink.c report the objects that an engine loads to an agent
 *   instrumenting  probes.h adds llvm.instrprof calls; lower.h and emit.h turn them into code that counts
 *   applying       apply.c and annotate.h make metadata of a profile; promote.h promotes indirect calls
 *   tiering        tiers.c picks what is hot; first_tier.h and next_tier.h build the code
 *
 * In tiering, the first tier is the whole module, instrumented. Each of its functions and loops also tests
 * whether it has been replaced. Later tiers are compiled from a copy of the module, in a JIT of their own
 * (recompiler.h), so the host's engine need not be safe for a second thread. docs/llvm.md says more.
 *
 * This header has what every tier of one module knows. The first tier owns all variables, and the address of
 * every function. Later tiers find those through its table.
 */
#ifndef JITSCOPE_PGO_LLVM_PROGRAM_H
#define JITSCOPE_PGO_LLVM_PROGRAM_H

#include <stdatomic.h>

#include <jitscope/llvm.h>
#include <jitscope/runtime.h>

#include "base/strings.h"
#include "pgo/llvm/ir.h"

enum jitscope_role {
    JITSCOPE_ROLE_OPAQUE,  /* later tiers have its address and nothing else */
    JITSCOPE_ROLE_VISIBLE, /* they may also inline it, or fold loads from it */
    JITSCOPE_ROLE_COUNTED, /* a visible function that is instrumented, and can be recompiled */
};

/* A global that has a place in the table. */
struct jitscope_program_symbol {
    enum jitscope_role role;
    size_t function; /* for a counted one, its index */
};

struct jitscope_program_function {
    atomic_uintptr_t next_tier; /* once this is set, the first tier passes every call on */
    uint32_t symbol;
    const struct jitscope_rt_function *counters;
    uint32_t counter_count;
    size_t first_loop, loop_count; /* outer loops come before inner ones */
    bool tried;
};

struct jitscope_program_loop {
    atomic_uintptr_t next_tier; /* once this is set, a call that is inside the loop carries on there */
    atomic_ulong trips;         /* made by the first tier */
    uint64_t old_trips;
    bool tried;
};

/* The first tier's code holds the addresses of `functions` and `loops`. */
struct jitscope_program {
    LLVMMemoryBufferRef bitcode;
    char *data_layout;
    struct jitscope_strings names;                          /* a symbol's number is that of its name */
    JITSCOPE_ARRAY(struct jitscope_program_symbol) symbols; /* number N is item N - 1 */
    JITSCOPE_ARRAY(struct jitscope_program_function) functions;
    JITSCOPE_ARRAY(struct jitscope_program_loop) loops;
    struct jitscope_strings open_targets;
    uint32_t calibration_symbol; /* open target N has the Nth symbol after this one */

    struct jitscope_rt *runtime;
    struct jitscope_llvm_lowered *lowered;
    struct jitscope_ir_symbol table_symbol;
    const uintptr_t *table; /* by symbol number; entry 0 is the table of `lowered` */
};

void jitscope_program_free(struct jitscope_program *program);

/* Returns 0 or -ENOMEM. */
int jitscope_program_add_symbol(struct jitscope_program *program, LLVMValueRef global,
                                enum jitscope_role role);

/* The number of the symbol with a global's name, or 0. */
uint32_t jitscope_program_find_symbol(const struct jitscope_program *program, LLVMValueRef global);

/* The counted function with a global's name, or NULL. */
struct jitscope_program_function *jitscope_program_find_function(const struct jitscope_program *program,
                                                                 LLVMValueRef global);

static inline const char *jitscope_program_function_name(const struct jitscope_program *program,
                                                         const struct jitscope_program_function *function) {
    return jitscope_strings_text(&program->names, function->symbol);
}

/* The sum of a function's counters. */
uint64_t jitscope_program_function_heat(const struct jitscope_program_function *function);

/* The name under which later tiers import a symbol. */
struct jitscope_ir_symbol jitscope_program_import_name(uint32_t number);

#endif
