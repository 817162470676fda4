#include "profiler/inspect/plans.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "base/must.h"

enum { PLAN_WORDS = sizeof(struct jitscope_process_plan) / sizeof(uint64_t) };

union plan_words {
    struct jitscope_process_plan plan;
    uint64_t words[PLAN_WORDS];
};

struct slot {
    _Atomic uint64_t version; /* odd while it is being written */
    _Atomic uint64_t words[PLAN_WORDS];
};

struct jitscope_plans {
    _Atomic size_t used;                    /* slots from here on have never held a plan */
    _Atomic pid_t pids[JITSCOPE_MAX_PLANS]; /* 0 for a free slot */
    bool captures_always[JITSCOPE_MAX_PLANS];
    struct slot slots[JITSCOPE_MAX_PLANS];
};

struct jitscope_plan_copy {
    uint64_t version;
    union plan_words as;
};

struct jitscope_plans *jitscope_plans_create(void) {
    void *plans =
        mmap(NULL, sizeof(struct jitscope_plans), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return jitscope_must_have(plans == MAP_FAILED ? NULL : plans);
}

void jitscope_plans_destroy(struct jitscope_plans *plans) {
    munmap(plans, sizeof *plans);
}

/* JITSCOPE_MAX_PLANS if no slot has the pid. */
static size_t find(const struct jitscope_plans *plans, pid_t pid) {
    for (size_t i = 0, used = plans->used; i < used; i++)
        if (plans->pids[i] == pid)
            return i;
    return JITSCOPE_MAX_PLANS;
}

bool jitscope_plans_publish(struct jitscope_plans *plans, const struct jitscope_process_plan *plan) {
    jitscope_plans_withdraw(plans, plan->pid);
    size_t index = find(plans, 0);
    if (index == JITSCOPE_MAX_PLANS && plans->used < JITSCOPE_MAX_PLANS)
        index = plans->used++;
    if (index == JITSCOPE_MAX_PLANS)
        return false;
    const union plan_words given = {.plan = *plan};
    struct slot *slot = &plans->slots[index];
    slot->version++;
    for (size_t i = 0; i < PLAN_WORDS; i++)
        atomic_store_explicit(&slot->words[i], given.words[i], memory_order_release);
    slot->version++;
    plans->captures_always[index] = plan->reader && !plan->reader->needs_capture;
    plans->pids[index] = plan->pid;
    return true;
}

void jitscope_plans_withdraw(struct jitscope_plans *plans, pid_t pid) {
    size_t index = find(plans, pid);
    if (index < JITSCOPE_MAX_PLANS)
        plans->pids[index] = 0;
}

bool jitscope_plans_were_published(const struct jitscope_plans *plans) {
    return plans->used > 0;
}

bool jitscope_plans_capture_always(const struct jitscope_plans *plans) {
    for (size_t i = 0, used = plans->used; i < used; i++)
        if (plans->pids[i] && plans->captures_always[i])
            return true;
    return false;
}

void jitscope_plan_copies_free(struct jitscope_plan_copies *copies) {
    for (size_t i = 0; i < JITSCOPE_MAX_PLANS; i++)
        free(copies->copies[i]);
}

struct jitscope_process_plan *jitscope_plan_copies_find(struct jitscope_plan_copies *copies, pid_t pid) {
    size_t index = find(copies->plans, pid);
    if (index == JITSCOPE_MAX_PLANS)
        return NULL;
    if (!copies->copies[index])
        copies->copies[index] = jitscope_must_allocate(1, sizeof(struct jitscope_plan_copy));
    struct jitscope_plan_copy *copy = copies->copies[index];
    const struct slot *slot = &copies->plans->slots[index];
    uint64_t version = slot->version;
    if (version != copy->version) {
        for (size_t i = 0; i < PLAN_WORDS; i++)
            copy->as.words[i] = slot->words[i];
        copy->version = version % 2 == 0 && slot->version == version ? version : 0;
    }
    return copy->version && copy->as.plan.pid == pid ? &copy->as.plan : NULL;
}
