#include "pgo/llvm/tiers/stepping.h"

#include <errno.h>
#include <signal.h>

#include "base/clock.h"
#include "pgo/llvm/log.h"
#include "pgo/llvm/tiers/policy.h"
#include "pgo/llvm/tiers/recompile.h"

/* Between looks, to see what is running. It grows while they find nothing to do. */
#define SHORTEST_PAUSE (2 * JITSCOPE_MILLISECOND)
#define LONGEST_PAUSE (64 * JITSCOPE_MILLISECOND)

/* Optimised code does not call out, so the thread looks for surprises: often while the process is busy, and
 * ever less while it is not. */
#define SHORTEST_WATCH (25 * JITSCOPE_MILLISECOND)
#define LONGEST_WATCH (4 * JITSCOPE_SECOND)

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

static bool is_started(const struct jitscope_llvm_tiers *tiers) {
    return can_step(tiers) && (tiers->is_started || tiers->session->is_started);
}

/* Among the modules that have been found to need something. */
static struct jitscope_llvm_tiers *find_most_urgent(const struct jitscope_llvm_session *session,
                                                    bool (*is_eligible)(const struct jitscope_llvm_tiers *)) {
    struct jitscope_llvm_tiers *chosen = NULL;
    JITSCOPE_EACH_TIERS(tiers, session)
    if (tiers->urgency > (chosen ? chosen->urgency : 0) && is_eligible(tiers))
        chosen = tiers;
    return chosen;
}

static void observe(struct jitscope_llvm_tiers *tiers) {
    tiers->has_run = false;
    jitscope_policy_observe(tiers);
    tiers->urgency = jitscope_policy_urgency(tiers);
}

/* On the caller's thread */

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

/* The background thread */

/* Returns whether it switched anything. It looks afresh before each batch, so the hottest always comes first.
 */
static bool step_once(struct jitscope_llvm_session *session, bool *is_watching_out) {
    begin_step(session);
    *is_watching_out = false;
    JITSCOPE_EACH_TIERS(tiers, session) {
        if (!is_started(tiers))
            continue;
        *is_watching_out |= jitscope_policy_watch(tiers);
        if (tiers->has_run || tiers->urgency > 0)
            observe(tiers);
    }
    struct jitscope_llvm_tiers *tiers = find_most_urgent(session, is_started);
    bool has_switched = tiers && jitscope_recompile(tiers) > 0;
    if (tiers && !has_switched)
        sem_post(&session->wake);
    end_step(session);
    return has_switched;
}

static uint64_t cpu_time_of_others(void) {
    uint64_t own = jitscope_clock_read(CLOCK_THREAD_CPUTIME_ID);
    return jitscope_clock_read(CLOCK_PROCESS_CPUTIME_ID) - own;
}

static struct timespec to_timespec(uint64_t time) {
    return (struct timespec){time / JITSCOPE_SECOND, time % JITSCOPE_SECOND};
}

static bool takes_within(sem_t *semaphore, uint64_t wait) {
    struct timespec deadline = to_timespec(jitscope_clock_now() + wait);
    return sem_clockwait(semaphore, CLOCK_MONOTONIC, &deadline) == 0;
}

static void wait_for_work(struct jitscope_llvm_session *session, bool is_watching) {
    uint64_t old_time = cpu_time_of_others(), wait = SHORTEST_WATCH;
    if (!is_watching)
        sem_wait(&session->wake);
    while (is_watching && !takes_within(&session->wake, wait) &&
           cpu_time_of_others() < old_time + JITSCOPE_MILLISECOND)
        wait = JITSCOPE_MIN(2 * wait, LONGEST_WATCH);
}

static void *step_until_stopped(void *context) {
    struct jitscope_llvm_session *session = context;
    pthread_setname_np(pthread_self(), "jitscope-tiers");
    for (uint64_t pause = SHORTEST_PAUSE; !takes_within(&session->stop, pause);) {
        while (sem_trywait(&session->wake) == 0)
            continue;
        bool is_watching;
        pause = JITSCOPE_MIN(pause + pause / 4, LONGEST_PAUSE);
        while (step_once(session, &is_watching))
            pause = SHORTEST_PAUSE;
        if (!session->thread_must_end)
            wait_for_work(session, is_watching);
    }
    return NULL;
}

/* With `thread_lock`. Returns an errno. */
static int start_thread(struct jitscope_llvm_session *session) {
    sem_post(&session->wake);
    if (session->has_thread)
        return 0;
    sigset_t all, old;
    sigfillset(&all);
    session->thread_must_end = false;
    sem_init(&session->stop, false, 0);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    int error = pthread_create(&session->thread, NULL, step_until_stopped, session);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    session->has_thread = !error;
    return error;
}

static void set_started(struct jitscope_llvm_session *session, bool *flag, bool is_set) {
    pthread_mutex_lock(&session->lock);
    session->started_count += is_set - *flag;
    *flag = is_set;
    pthread_mutex_unlock(&session->lock);
}

/* `flag` is the session's `is_started`, or a module's. */
static int start(struct jitscope_llvm_session *session, bool *flag) {
    pthread_mutex_lock(&session->thread_lock);
    int error = EALREADY;
    if (!*flag) {
        set_started(session, flag, true);
        error = start_thread(session);
        set_started(session, flag, !error);
    }
    pthread_mutex_unlock(&session->thread_lock);
    return -error;
}

static void stop(struct jitscope_llvm_session *session, bool *flag, const struct jitscope_llvm_tiers *only) {
    pthread_mutex_lock(&session->thread_lock);
    set_started(session, flag, false);
    pthread_mutex_lock(&session->lock);
    const struct jitscope_llvm_tiers *current = session->recompiling ? session->recompiling->tiers : NULL;
    if (current && (!only || current == only) && !is_started(current))
        jitscope_recompile_cancel(current);
    pthread_mutex_unlock(&session->lock);
    if (session->started_count == 0)
        session->follow_fork = NULL;
    if (session->started_count == 0 && session->has_thread) {
        session->thread_must_end = true;
        sem_post(&session->stop);
        sem_post(&session->wake);
        pthread_join(session->thread, NULL);
        session->has_thread = false;
    }
    pthread_mutex_unlock(&session->thread_lock);
}

int jitscope_llvm_tiers_start(struct jitscope_llvm_tiers *tiers) {
    if (!tiers->is_bound)
        return JITSCOPE_LLVM_FAIL(&tiers->log, -EINVAL, "call jitscope_llvm_tiers_bind before starting");
    int result = start(tiers->session, &tiers->is_started);
    if (result < 0 && result != -EALREADY)
        jitscope_llvm_say(&tiers->log, JITSCOPE_LLVM_ERROR, "cannot start a thread: %s", strerror(-result));
    return result;
}

void jitscope_llvm_tiers_stop(struct jitscope_llvm_tiers *tiers) {
    stop(tiers->session, &tiers->is_started, tiers);
}

int jitscope_llvm_session_start(struct jitscope_llvm_session *session) {
    return start(session, &session->is_started);
}

void jitscope_llvm_session_stop(struct jitscope_llvm_session *session) {
    stop(session, &session->is_started, NULL);
}

/* Forks */

/* Called from the program's own code. */
static void follow_fork(struct jitscope_llvm_session *session) {
    int old_errno = errno;
    if (pthread_mutex_trylock(&session->thread_lock) == 0) {
        if (session->started_count)
            start_thread(session);
        pthread_mutex_unlock(&session->thread_lock);
    }
    errno = old_errno;
}

void jitscope_stepping_after_fork(struct jitscope_llvm_session *session) {
    jitscope_recompile_forget(session);
    session->started_count = 0;
    JITSCOPE_EACH_TIERS(tiers, session) {
        tiers->is_started = is_started(tiers) && (tiers->flags & JITSCOPE_LLVM_FOLLOW_FORKS);
        session->started_count += tiers->is_started;
    }
    session->is_started = false;
    session->has_thread = false;
    session->ticks_since_fork = 0;
    session->follow_fork = session->started_count ? follow_fork : NULL;
}
