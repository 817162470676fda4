#include "pgo/llvm/tiers/background.h"

#include <errno.h>
#include <fenv.h>
#include <signal.h>

#include "base/clock.h"
#include "pgo/llvm/log.h"
#include "pgo/llvm/tiers/recompile.h"
#include "pgo/llvm/tiers/stepping.h"
#include "pgo/llvm/tiers/unit.h"

/* Between looks, to see what is running. It grows while they find nothing to do. */
#define SHORTEST_PAUSE (2 * JITSCOPE_MILLISECOND)
#define LONGEST_PAUSE (64 * JITSCOPE_MILLISECOND)

/* Optimised code does not call out, so the thread looks for surprises: often while the process is busy, and
 * ever less while it is not. */
#define SHORTEST_WATCH (25 * JITSCOPE_MILLISECOND)
#define LONGEST_WATCH (4 * JITSCOPE_SECOND)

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
    fesetenv(FE_DFL_ENV); /* the program's modes would change how LLVM folds constants */
    for (uint64_t pause = SHORTEST_PAUSE; !takes_within(&session->stop, pause);) {
        while (sem_trywait(&session->wake) == 0)
            continue;
        bool is_watching;
        pause = JITSCOPE_MIN(pause + pause / 4, LONGEST_PAUSE);
        while (jitscope_stepping_take_one(session, &is_watching))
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
    if (current && (!only || current == only) && !jitscope_stepping_is_started(current))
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

void jitscope_background_after_fork(struct jitscope_llvm_session *session) {
    jitscope_recompile_forget(session);
    session->started_count = 0;
    JITSCOPE_EACH_TIERS (tiers, session) {
        tiers->is_started =
            jitscope_stepping_is_started(tiers) && (tiers->flags & JITSCOPE_LLVM_FOLLOW_FORKS);
        session->started_count += tiers->is_started;
    }
    session->is_started = false;
    session->has_thread = false;
    session->ticks_since_fork = 0;
    session->follow_fork = session->started_count ? follow_fork : NULL;
}
