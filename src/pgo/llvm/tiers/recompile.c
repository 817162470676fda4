#include "pgo/llvm/tiers/recompile.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "pgo/llvm/cxx/guard.h"
#include "pgo/llvm/log.h"
#include "pgo/llvm/target.h"
#include "pgo/llvm/tiers/next_tier.h"
#include "pgo/llvm/tiers/policy.h"
#include "pgo/llvm/tiers/routes.h"

/* Several times what LLVM has been seen to take. */
enum { LEAST_MEMORY = 32 << 20, MEMORY_PER_INSTRUCTION = 8 << 10 };

struct job {
    struct jitscope_llvm_session *session;
    struct jitscope_plan plan;
    LLVMContextRef context;
    LLVMModuleRef piece;
    int result;
};

/* LLVM ends the process when memory runs out, unless the host has said otherwise. So it is not started
 * without. */
static int check_memory(const struct jitscope_unit *unit) {
    size_t size = LEAST_MEMORY;
    for (size_t i = 0; i < unit->versions.count; i++)
        size += unit->versions.items[i].function->size * MEMORY_PER_INSTRUCTION;
    void *trial = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (trial == MAP_FAILED)
        return JITSCOPE_LLVM_FAIL(&unit->tiers->log, -ENOMEM, "cannot recompile: out of memory");
    munmap(trial, size);
    return 0;
}

/* Between passes LLVM holds none of its own locks, so a child that is forked then can use it too. */
static bool is_wanted(void *context) {
    enum { MICROSECONDS = 200 };
    struct jitscope_llvm_session *session = ((struct job *)context)->session;
    if (session->forks_waiting) {
        pthread_mutex_unlock(&session->busy_lock);
        while (session->forks_waiting)
            usleep(MICROSECONDS);
        pthread_mutex_lock(&session->busy_lock);
    }
    return !session->is_unwanted;
}

static void work(void *context) {
    struct job *job = context;
    struct jitscope_llvm_session *session = job->session;
    job->result = jitscope_next_tier_build(&job->plan, job->context, session->hot_machine, &job->piece);
    if (job->result == 0 && is_wanted(job) && !session->options.compile)
        job->result = jitscope_unit_generate(job->plan.unit, job->piece, session->hot_machine);
}

static int compile(struct job *job) {
    struct jitscope_llvm_session *session = job->session;
    const struct jitscope_llvm_log *log = &job->plan.unit->tiers->log;
    if (!session->hot_machine &&
        !(session->hot_machine = jitscope_target_create_host_machine(LLVMCodeGenLevelDefault, log)))
        return -EINVAL;
    job->context = LLVMContextCreate();
    LLVMContextSetDiscardValueNames(job->context, true);
    struct jitscope_llvm_diagnostics diagnostics;
    jitscope_llvm_diagnostics_begin(&diagnostics, job->context, log);
    struct jitscope_cxx_guard guard = {work, is_wanted, .context = job};
    if (!jitscope_cxx_guard_run(&guard, job->context)) {
        session->hot_machine = NULL;
        return JITSCOPE_LLVM_FAIL(log, -EINVAL, "LLVM gave up: %s", guard.failure);
    }
    if (job->result == 0 && is_wanted(job) && session->options.compile) {
        pthread_mutex_unlock(&session->busy_lock); /* the host may fork */
        job->result = jitscope_unit_hand_to_host(job->plan.unit, job->piece);
        pthread_mutex_lock(&session->busy_lock);
    }
    int result = jitscope_llvm_diagnostics_end(&diagnostics);
    LLVMContextDispose(job->context);
    return job->result < 0 ? job->result : result;
}

static bool is_still_good(const struct jitscope_unit *unit) {
    for (size_t i = 0; i < unit->borrowed.count; i++)
        if (unit->borrowed.items[i]->is_gone)
            return false;
    return !unit->tiers->session->is_unwanted;
}

static void forget_the_try(const struct jitscope_unit *unit) {
    for (size_t i = 0; i < unit->versions.count; i++) {
        const struct jitscope_version *version = &unit->versions.items[i];
        *(version->loop ? &version->loop->is_tried : &version->function->is_tried) = false;
        version->function->spent_heat = 0;
    }
}

static void say_of_each(const struct jitscope_unit *unit, bool has_failed) {
    for (size_t i = 0; i < unit->versions.count; i++) {
        const struct jitscope_version *version = &unit->versions.items[i];
        const char *part = version->loop ? "a running loop of " : "",
                   *name = jitscope_tier_function_name(version->function);
        if (has_failed)
            jitscope_llvm_say(&unit->tiers->log, JITSCOPE_LLVM_WARNING, "%s%s keeps running its old code",
                              part, name);
        else
            jitscope_llvm_say(&unit->tiers->log, JITSCOPE_LLVM_REMARK, "recompiled %s%s", part, name);
    }
}

static int conclude(struct jitscope_unit *unit, int result) {
    if (!is_still_good(unit)) {
        forget_the_try(unit);
        jitscope_unit_destroy(unit);
        return 0;
    }
    if (result == 0 && !unit->is_the_hosts)
        result = jitscope_unit_load(unit, JITSCOPE_LLVM_HOT_TIER);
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
    struct jitscope_unit *unit = jitscope_unit_create(tiers);
    if (!unit)
        return -ENOMEM;
    session->recompiling = unit;
    session->is_unwanted = false;
    struct job job = {session, .plan.unit = unit};
    int result = jitscope_policy_order(unit);
    if (result == 0)
        result = check_memory(unit);
    if (result == 0)
        result = jitscope_plan_make(&job.plan);
    if (result == 0) {
        pthread_mutex_unlock(&session->lock);
        result = compile(&job);
        pthread_mutex_lock(&session->lock);
    }
    jitscope_plan_free(&job.plan);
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
        forget_the_try(session->recompiling);
        session->hot_machine = NULL;
    }
    session->recompiling = NULL;
}
