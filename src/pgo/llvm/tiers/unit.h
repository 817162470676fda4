/* A unit is the machine code of one piece. Its module owns it. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_UNIT_H
#define JITSCOPE_PGO_LLVM_TIERS_UNIT_H

#include "pgo/llvm/tiers/state.h"

/* Code for a whole function, or for the rest of a call from one loop on. */
struct jitscope_version {
    struct jitscope_tier_function *function;
    struct jitscope_tier_loop *loop;
    struct jitscope_tier_loop *exit_loop; /* where a long call can leave optimised code again, or NULL */
    atomic_uintptr_t exit;                /* for what; 0 while it is to stay */
};

struct jitscope_tier_unit {
    struct jitscope_llvm_tiers *tiers;
    struct jitscope_tier_unit *next;
    enum jitscope_tier_level tier;
    JITSCOPE_ARRAY(struct jitscope_version) versions;
    struct jitscope_ir_symbol table_symbol;
    const uintptr_t *entries;  /* one for each version */
    LLVMMemoryBufferRef bytes; /* until they are loaded */
    struct jitscope_cxx_object *object;
    bool is_the_hosts;
    void *handle;

    /* The rest is for optimised code. */
    JITSCOPE_ARRAY(struct jitscope_tier_function *) inlined;
    JITSCOPE_ARRAY(struct jitscope_llvm_tiers *) borrowed; /* other modules that it relies on */
    atomic_ulong surprises;                                /* times it went where its profile never had */
    uint64_t seen_surprises, seen_time;
    unsigned generation; /* the highest of its versions */
    bool is_watched, is_retired;
};

/* NULL when memory runs out. */
struct jitscope_tier_unit *jitscope_unit_create(struct jitscope_llvm_tiers *tiers,
                                                enum jitscope_tier_level tier);

/* Needs the session's lock, and no code of the unit running. Accepts NULL. */
void jitscope_unit_destroy(struct jitscope_tier_unit *unit);

/* A tier's machine, which is made the first time and kept in `machines`. NULL, once the log has been told
 * why. */
LLVMTargetMachineRef jitscope_unit_machine(const struct jitscope_tier_unit *unit,
                                           LLVMTargetMachineRef *machines);

/* These return 0, -EINVAL or -ENOMEM. A piece exports only the unit's table. */

int jitscope_unit_add_version(struct jitscope_tier_unit *unit, struct jitscope_tier_function *function,
                              struct jitscope_tier_loop *loop);

/* LLVM ends the process when memory runs out. So what the program can do without is not begun unless there is
 * plenty. */
int jitscope_unit_check_memory(const struct jitscope_tier_unit *unit);

int jitscope_unit_generate(struct jitscope_tier_unit *unit, LLVMModuleRef piece,
                           LLVMTargetMachineRef machine);

/* With the session's lock: links what was generated, and reports it. */
int jitscope_unit_load(struct jitscope_tier_unit *unit);

/* In place of both, has the host compile. */
int jitscope_unit_hand_to_host(struct jitscope_tier_unit *unit, LLVMModuleRef piece);

/* With the session's lock: keeps another module's records for as long as the unit. */
int jitscope_unit_borrow(struct jitscope_tier_unit *unit, struct jitscope_llvm_tiers *other);

void jitscope_unit_give_to_module(struct jitscope_tier_unit *unit);

#endif
