#include "pgo/llvm/tiers/stepping.h"

#include <errno.h>

#include "pgo/llvm/log.h"
#include "pgo/llvm/tiers/policy.h"
#include "pgo/llvm/tiers/recompile.h"

static void begin_step(struct jitscope_llvm_session *session) {
    pthread_mutex_lock(&session->step_lock);
    pthread_mutex_lock(&session->busy_lock);
    pthread_mutex_lock(&session->lock);
}

static void end_step(struct jitscope_llvm_session *session) {
    pthread_mutex_unlock(&session->lock);
    pthread_mutex_unlock(&session->busy_lock);
    pthread_mutex_unlock(&session->step_lock);
}

static bool can_step(const struct jitscope_llvm_tiers *tiers) {
    return tiers->is_bound && !tiers->is_abandoned;
}

bool jitscope_stepping_is_started(const struct jitscope_llvm_tiers *tiers) {
    return can_step(tiers) && (tiers->is_started || tiers->session->is_started);
}

/* Among the modules that have been found to need something. */
static struct jitscope_llvm_tiers *find_most_urgent(const struct jitscope_llvm_session *session,
                                                    bool (*is_eligible)(const struct jitscope_llvm_tiers *)) {
    struct jitscope_llvm_tiers *chosen = NULL;
    JITSCOPE_EACH_TIERS (tiers, session)
        if (tiers->urgency > (chosen ? chosen->urgency : 0) && is_eligible(tiers))
            chosen = tiers;
    return chosen;
}

static void observe(struct jitscope_llvm_tiers *tiers) {
    tiers->has_run = false;
    jitscope_policy_observe(tiers);
    tiers->urgency = jitscope_policy_urgency(tiers);
}

/* `only` is NULL for all the session's modules. */
static int step(struct jitscope_llvm_session *session, struct jitscope_llvm_tiers *only,
                size_t *switched_out) {
    begin_step(session);
    for (struct jitscope_llvm_tiers *tiers = only ? only : session->newest; tiers;
         tiers = only ? NULL : tiers->older)
        if (can_step(tiers)) {
            jitscope_policy_watch(tiers);
            observe(tiers);
        }
    size_t switched = 0;
    int failure = 0;
    for (struct jitscope_llvm_tiers *tiers; (tiers = only ? only : find_most_urgent(session, can_step));) {
        if (!can_step(tiers) || tiers->urgency == 0)
            break;
        int result = jitscope_recompile(tiers);
        tiers->urgency = result ? jitscope_policy_urgency(tiers) : 0;
        switched += JITSCOPE_MAX(result, 0);
        failure = result < 0 ? result : failure;
        if (result == -ENOMEM)
            break;
    }
    end_step(session);
    if (!failure && switched_out)
        *switched_out = switched;
    return failure;
}

int jitscope_llvm_tiers_step(struct jitscope_llvm_tiers *tiers, size_t *switched_out) {
    if (!tiers->is_bound)
        return JITSCOPE_LLVM_FAIL(&tiers->log, -EINVAL, "call jitscope_llvm_tiers_bind before stepping");
    return step(tiers->session, tiers, switched_out);
}

int jitscope_llvm_session_step(struct jitscope_llvm_session *session, size_t *switched_out) {
    return step(session, NULL, switched_out);
}

bool jitscope_stepping_take_one(struct jitscope_llvm_session *session, bool *is_watching_out) {
    begin_step(session);
    *is_watching_out = false;
    JITSCOPE_EACH_TIERS (tiers, session) {
        if (!jitscope_stepping_is_started(tiers))
            continue;
        *is_watching_out |= jitscope_policy_watch(tiers);
        if (tiers->has_run || tiers->urgency > 0)
            observe(tiers);
    }
    struct jitscope_llvm_tiers *tiers = find_most_urgent(session, jitscope_stepping_is_started);
    bool has_switched = tiers && jitscope_recompile(tiers) > 0;
    if (tiers && !has_switched)
        sem_post(&session->wake);
    end_step(session);
    return has_switched;
}
