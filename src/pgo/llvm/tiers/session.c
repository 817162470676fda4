#include "pgo/llvm/tiers/session.h"

#include <errno.h>

#include "base/sized.h"
#include "pgo/llvm/cxx/passes.h"
#include "pgo/llvm/tiers/background.h"
#include "pgo/llvm/tiers/on_demand.h"
#include "pgo/llvm/tiers/unit.h"

/* Process-wide, because a fork concerns every session, and so that modules with none need only one thread. */
static struct {
    pthread_mutex_t lock;
    struct jitscope_llvm_session *first;
    struct jitscope_llvm_session *shared;
    bool watches_forks, watches_forks_before_agents;
} sessions = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void make_locks(struct jitscope_llvm_session *session) {
    pthread_mutex_init(&session->thread_lock, NULL);
    pthread_mutex_init(&session->step_lock, NULL);
    pthread_mutex_init(&session->busy_lock, NULL);
    pthread_mutex_init(&session->lock, NULL);
    pthread_cond_init(&session->recompiled, NULL);
    sem_init(&session->wake, false, 0);
}

/* Forks. The handlers may be there twice. */

static _Thread_local unsigned fork_depth;

/* A child with gates will need LLVM, so no other thread may be in the middle of it. */
static void before_fork(void) {
    if (fork_depth++ > 0)
        return;
    pthread_mutex_lock(&sessions.lock);
    for (struct jitscope_llvm_session *session = sessions.first; session; session = session->next) {
        session->is_paused_for_fork = session->has_gates;
        if (session->is_paused_for_fork) {
            session->forks_waiting++;
            pthread_mutex_lock(&session->busy_lock);
        }
        pthread_mutex_lock(&session->lock);
    }
}

static void unlock_after_fork(struct jitscope_llvm_session *session) {
    pthread_mutex_unlock(&session->lock);
    if (session->is_paused_for_fork) {
        pthread_mutex_unlock(&session->busy_lock);
        session->forks_waiting--;
    }
}

static void after_fork(bool is_child) {
    if (--fork_depth > 0)
        return;
    for (struct jitscope_llvm_session *session = sessions.first; session; session = session->next) {
        unlock_after_fork(session);
        if (is_child) {
            make_locks(session);
            jitscope_background_after_fork(session);
        }
    }
    pthread_mutex_unlock(&sessions.lock);
}

static void after_fork_in_parent(void) {
    after_fork(false);
}

static void after_fork_in_child(void) {
    after_fork(true);
}

static int watch_forks(bool *is_watching) {
    if (!*is_watching)
        *is_watching = pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0;
    return *is_watching ? 0 : -ENOMEM;
}

/* Sessions */

/* With the process-wide lock. */
static struct jitscope_llvm_session *create(void) {
    struct jitscope_llvm_session *session =
        watch_forks(&sessions.watches_forks) < 0 ? NULL : calloc(1, sizeof *session);
    if (session) {
        make_locks(session);
        session->next = sessions.first;
        sessions.first = session;
    }
    return session;
}

int jitscope_llvm_session_create(const struct jitscope_llvm_session_options *options,
                                 struct jitscope_llvm_session **session_out) {
    struct jitscope_llvm_session_options known;
    int result = jitscope_sized_copy_options(&known, sizeof known, options, NULL);
    if (result < 0)
        return result;
    pthread_mutex_lock(&sessions.lock);
    struct jitscope_llvm_session *session = create();
    pthread_mutex_unlock(&sessions.lock);
    if (!session)
        return -ENOMEM;
    session->options = known;
    session->shares_code = true;
    *session_out = session;
    return 0;
}

static void free_machines(LLVMTargetMachineRef *machines, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (machines[i])
            LLVMDisposeTargetMachine(machines[i]);
        machines[i] = NULL;
    }
}

static void free_tools(struct jitscope_llvm_session *session) {
    jitscope_on_demand_close(session);
    jitscope_cxx_simplifier_destroy(session->simplifier);
    session->simplifier = NULL;
    free_machines(session->machines, JITSCOPE_COUNT_OF(session->machines));
    free_machines(session->step_machines, JITSCOPE_COUNT_OF(session->step_machines));
}

void jitscope_llvm_session_destroy(struct jitscope_llvm_session *session) {
    if (!session)
        return;
    jitscope_llvm_session_stop(session);
    pthread_mutex_lock(&sessions.lock);
    struct jitscope_llvm_session **link = &sessions.first;
    while (*link != session)
        link = &(*link)->next;
    *link = session->next;
    pthread_mutex_unlock(&sessions.lock);
    free_tools(session);
    jitscope_table_free(&session->functions);
    jitscope_table_free(&session->late_names);
    free(session);
}

int jitscope_session_add(struct jitscope_llvm_session *session, struct jitscope_llvm_tiers *tiers) {
    pthread_mutex_lock(&sessions.lock);
    if (!session && !sessions.shared)
        sessions.shared = create();
    session = session ? session : sessions.shared;
    /* The agent is called with the session's lock, so a fork must take ours first. Later handlers run first.
     */
    int result = !session ? -ENOMEM : tiers->agent ? watch_forks(&sessions.watches_forks_before_agents) : 0;
    pthread_mutex_unlock(&sessions.lock);
    if (result < 0)
        return result;
    pthread_mutex_lock(&session->lock);
    tiers->session = session;
    tiers->older = session->newest;
    if (tiers->older)
        tiers->older->newer = tiers;
    session->newest = tiers;
    pthread_mutex_unlock(&session->lock);
    return 0;
}

void jitscope_session_remove(struct jitscope_llvm_tiers *tiers) {
    struct jitscope_llvm_session *session = tiers->session;
    *(tiers->newer ? &tiers->newer->older : &session->newest) = tiers->older;
    if (tiers->older)
        tiers->older->newer = tiers->newer;
    if (!session->newest && !session->shares_code)
        free_tools(session);
}

/* Instrumented code stays, since a function may have to count again. */
static bool is_left_behind(const struct jitscope_tier_unit *unit) {
    bool is_outgrown = unit->tier == JITSCOPE_BASELINE;
    for (size_t i = 0; i < unit->versions.count; i++)
        is_outgrown &= unit->versions.items[i].function->code[JITSCOPE_COUNTING] != 0;
    return is_outgrown || unit->is_retired;
}

size_t jitscope_llvm_session_collect(struct jitscope_llvm_session *session) {
    size_t count = 0;
    pthread_mutex_lock(&session->lock);
    JITSCOPE_EACH_TIERS (tiers, session)
        for (struct jitscope_tier_unit **link = &tiers->units, *unit; (unit = *link);) {
            if (!is_left_behind(unit)) {
                link = &unit->next;
                continue;
            }
            *link = unit->next;
            jitscope_unit_destroy(unit);
            count++;
        }
    pthread_mutex_unlock(&session->lock);
    return count;
}
