/* Deciding which callees the optimiser gets to see, and copying them out of their modules. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_PLAN_H
#define JITSCOPE_PGO_LLVM_TIERS_PLAN_H

#include "pgo/llvm/tiers/unit.h"

/* Functions count over different spans of time, so each one that is recompiled has its counts scaled to the
 * same sum, and a callee's are scaled to the calls that it gets from there. */
#define JITSCOPE_PLAN_HEAT 0x1p40
#define JITSCOPE_PLAN_HOT (JITSCOPE_PLAN_HEAT / 1000)
#define JITSCOPE_PLAN_WARM (JITSCOPE_PLAN_HOT / 16)
#define JITSCOPE_PLAN_COLD (JITSCOPE_PLAN_HOT / 256)

struct jitscope_member {
    struct jitscope_tier_function *function;
    uintptr_t identity;
    struct jitscope_version *version; /* if it is what is being recompiled */
    bool has_body, has_profile;
    double scale; /* for its counts */
    double calls; /* scaled, from other members */
};

struct jitscope_plan {
    struct jitscope_tier_unit *unit;
    JITSCOPE_ARRAY(struct jitscope_member) members; /* first those of the unit's versions */
    struct jitscope_table by_identity;              /* to the index, plus 1 */
    JITSCOPE_ARRAY(LLVMMemoryBufferRef) pieces;     /* bitcode, one for each module; the unit's comes first */
};

/* With the session's lock; the plan can then be used without it. Fill in the unit first, and free the plan
 * either way. Returns 0, -EINVAL or -ENOMEM. */
int jitscope_plan_make(struct jitscope_plan *plan);
void jitscope_plan_free(struct jitscope_plan *plan);

static inline struct jitscope_member *jitscope_plan_find(const struct jitscope_plan *plan,
                                                         uintptr_t identity) {
    size_t number = jitscope_table_get(&plan->by_identity, identity);
    return number ? &plan->members.items[number - 1] : NULL;
}

#endif
