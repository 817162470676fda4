#include "pgo/llvm/tiers/recompile.h"

#include <errno.h>
#include <unistd.h>

#include <llvm-c/BitReader.h>

#include "pgo/llvm/cxx/guard.h"
#include "pgo/llvm/log.h"
#include "pgo/llvm/tiers/next_tier.h"
#include "pgo/llvm/tiers/policy.h"
#include "pgo/llvm/tiers/quick.h"
#include "pgo/llvm/tiers/routes.h"

struct job {
    struct jitscope_llvm_session *session;
    struct jitscope_plan plan;
    LLVMMemoryBufferRef instrumented; /* in place of the plan's pieces */
    LLVMTargetMachineRef machine;
    LLVMContextRef context;
    LLVMModuleRef piece;
    bool is_generating;
    int result;
};

/* Between passes LLVM holds none of its own locks, so a child that is forked then can use it too. */
static bool is_wanted(const struct job *job) {
    enum { MICROSECONDS = 200 };
    struct jitscope_llvm_session *session = job->session;
    if (session->forks_waiting) {
        pthread_mutex_unlock(&session->busy_lock);
        while (session->forks_waiting)
            usleep(MICROSECONDS);
        pthread_mutex_lock(&session->busy_lock);
    }
    return !session->is_unwanted;
}

/* The optimiser can skip any pass. The code generator crashes if it skips some of a function's and not the
 * rest. */
static bool should_run_pass(void *context) {
    return is_wanted(context) || ((struct job *)context)->is_generating;
}

static bool is_for_host(const struct job *job) {
    return job->session->options.compile && !job->instrumented;
}

static void work(void *context) {
    struct job *job = context;
    if (job->instrumented)
        job->result = LLVMParseBitcodeInContext2(job->context, job->instrumented, &job->piece) ? -EINVAL : 0;
    else
        job->result = jitscope_next_tier_build(&job->plan, job->context, job->machine, &job->piece);
    job->is_generating = job->result == 0 && is_wanted(job) && !is_for_host(job);
    if (job->is_generating)
        job->result = jitscope_unit_generate(job->plan.unit, job->piece, job->machine);
}

static int compile(struct job *job) {
    struct jitscope_llvm_session *session = job->session;
    const struct jitscope_llvm_log *log = &job->plan.unit->tiers->log;
    if (!(job->machine = jitscope_unit_machine(job->plan.unit, session->step_machines)))
        return -EINVAL;
    job->context = LLVMContextCreate();
    LLVMContextSetDiscardValueNames(job->context, true);
    struct jitscope_llvm_diagnostics diagnostics;
    jitscope_llvm_diagnostics_begin(&diagnostics, job->context, log);
    struct jitscope_cxx_guard guard = {work, should_run_pass, .context = job};
    if (!jitscope_cxx_guard_run(&guard, job->context)) {
        session->step_machines[job->plan.unit->tier] = NULL;
        return JITSCOPE_LLVM_FAIL(log, -EINVAL, "LLVM gave up: %s", guard.failure);
    }
    if (job->result == 0 && is_wanted(job) && is_for_host(job)) {
        pthread_mutex_unlock(&session->busy_lock); /* the host may fork */
        job->result = jitscope_unit_hand_to_host(job->plan.unit, job->piece);
        pthread_mutex_lock(&session->busy_lock);
    }
    int result = jitscope_llvm_diagnostics_end(&diagnostics);
    LLVMContextDispose(job->context);
    return job->result < 0 ? job->result : result;
}

static bool is_still_good(const struct jitscope_tier_unit *unit) {
    for (size_t i = 0; i < unit->borrowed.count; i++)
        if (unit->borrowed.items[i]->is_gone)
            return false;
    return !unit->tiers->session->is_unwanted;
}

static void say_of_each(const struct jitscope_tier_unit *unit, bool has_failed) {
    for (size_t i = 0; i < unit->versions.count; i++) {
        const struct jitscope_version *version = &unit->versions.items[i];
        const char *part = version->loop ? "a running loop of " : "",
                   *name = jitscope_tier_function_name(version->function);
        if (has_failed)
            jitscope_llvm_say(&unit->tiers->log, JITSCOPE_LLVM_WARNING, "%s%s keeps running its old code",
                              part, name);
        else if (unit->tier == JITSCOPE_OPTIMISED)
            jitscope_llvm_say(&unit->tiers->log, JITSCOPE_LLVM_REMARK, "recompiled %s%s", part, name);
    }
}

static int conclude(struct jitscope_tier_unit *unit, int result) {
    if (!is_still_good(unit)) {
        jitscope_policy_take_back(unit);
        jitscope_unit_destroy(unit);
        return 0;
    }
    if (result == 0 && !unit->is_the_hosts && (result = jitscope_unit_check_memory(unit)) == 0)
        result = jitscope_unit_load(unit);
    say_of_each(unit, result < 0);
    if (result < 0) {
        jitscope_unit_destroy(unit);
        return result;
    }
    jitscope_routes_install(unit);
    return (int)unit->versions.count;
}

int jitscope_recompile(struct jitscope_llvm_tiers *tiers) {
    struct jitscope_llvm_session *session = tiers->session;
    struct jitscope_tier_unit *unit = jitscope_policy_order(tiers);
    if (!unit)
        return -ENOMEM;
    session->recompiling = unit;
    session->is_unwanted = false;
    struct job job = {session, .plan.unit = unit};
    int result = jitscope_unit_check_memory(unit);
    if (result == 0)
        result = unit->tier == JITSCOPE_OPTIMISED ? jitscope_plan_make(&job.plan)
                                                  : jitscope_quick_prepare(unit, &job.instrumented);
    if (result == 0) {
        pthread_mutex_unlock(&session->lock);
        result = compile(&job);
        pthread_mutex_lock(&session->lock);
    }
    jitscope_plan_free(&job.plan);
    if (job.instrumented)
        LLVMDisposeMemoryBuffer(job.instrumented);
    session->recompiling = NULL;
    pthread_cond_broadcast(&session->recompiled);
    return conclude(unit, result);
}

static bool is_being_recompiled(const struct jitscope_llvm_tiers *tiers) {
    return tiers->session->recompiling && tiers->session->recompiling->tiers == tiers;
}

void jitscope_recompile_abandon(const struct jitscope_llvm_tiers *tiers) {
    if (is_being_recompiled(tiers))
        tiers->session->is_unwanted = true;
}

void jitscope_recompile_cancel(const struct jitscope_llvm_tiers *tiers) {
    while (is_being_recompiled(tiers)) {
        jitscope_recompile_abandon(tiers);
        pthread_cond_wait(&tiers->session->recompiled, &tiers->session->lock);
    }
}

void jitscope_recompile_forget(struct jitscope_llvm_session *session) {
    if (session->recompiling) {
        jitscope_policy_take_back(session->recompiling);
        session->step_machines[session->recompiling->tier] = NULL;
    }
    session->recompiling = NULL;
}
