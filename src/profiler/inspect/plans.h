/* Tells whoever takes snapshots which processes need them. The recorder's thread writes it, and the perf
 * sampler's threads or the timer sampler's process read it, without ever waiting. */
#ifndef JITSCOPE_PROFILER_INSPECT_PLANS_H
#define JITSCOPE_PROFILER_INSPECT_PLANS_H

#include "profiler/vm/reader.h"

/* Past this many live processes with a VM, the rest get no snapshots. */
enum { JITSCOPE_MAX_PLANS = 2048 };

struct jitscope_process_plan {
    pid_t pid;
    bool has_own_pids;                       /* it is in another PID namespace */
    const struct jitscope_vm_reader *reader; /* one that captures, or NULL */
    struct jitscope_vm_plan plan;
};

struct jitscope_plans;

/* A child of a later fork shares it. */
struct jitscope_plans *jitscope_plans_create(void);
void jitscope_plans_destroy(struct jitscope_plans *plans);

/* Adds or replaces a process's plan. Fails if there is no room. */
bool jitscope_plans_publish(struct jitscope_plans *plans, const struct jitscope_process_plan *plan);
void jitscope_plans_withdraw(struct jitscope_plans *plans, pid_t pid);
bool jitscope_plans_were_published(const struct jitscope_plans *plans);

/* For the writer: whether some process needs a capture of every sample. */
bool jitscope_plans_capture_always(const struct jitscope_plans *plans);

/* One reader's own copies. Set `plans`, and zero the rest. */
struct jitscope_plan_copies {
    const struct jitscope_plans *plans;
    struct jitscope_plan_copy *copies[JITSCOPE_MAX_PLANS];
};

void jitscope_plan_copies_free(struct jitscope_plan_copies *copies);

/* NULL if the process has none. The copy keeps any changes until its plan is replaced. */
struct jitscope_process_plan *jitscope_plan_copies_find(struct jitscope_plan_copies *copies, pid_t pid);

#endif
