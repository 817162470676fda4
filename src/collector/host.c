#include "collector/host.h"

#include <errno.h>
#include <pthread.h>

const bool jitscope_is_collector = true;

/* Process-wide because the protocols are: their calls carry no context of ours. */
static struct {
    pthread_once_t once;
    pthread_mutex_t lock;
    struct jitscope_methods methods;
    int saved_errno;
    int cancel_state;
} host = {.once = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};

static void lock(void) {
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&host.lock);
    host.cancel_state = cancel_state;
    host.saved_errno = errno;
}

void jitscope_host_leave(void) {
    int cancel_state = host.cancel_state;
    errno = host.saved_errno;
    pthread_mutex_unlock(&host.lock);
    pthread_setcancelstate(cancel_state, &cancel_state);
}

static void open_agent(void) {
    int saved_errno = errno;
    jitscope_agent_open(NULL, &host.methods.agent);
    /* After the agent's own handlers, so that a fork takes the two locks in the order of a report. */
    pthread_atfork(lock, jitscope_host_leave, jitscope_host_leave);
    errno = saved_errno;
}

struct jitscope_agent *jitscope_host_agent(void) {
    pthread_once(&host.once, open_agent);
    return host.methods.agent;
}

struct jitscope_methods *jitscope_host_enter(void) {
    jitscope_host_agent();
    lock();
    return &host.methods;
}

/* Other threads may still be reporting, so nothing is freed. The lock is only tried, since a signal handler
   may call exit in the middle of a report. */
__attribute__((destructor)) static void flush_at_exit(void) {
    if (pthread_mutex_trylock(&host.lock) != 0)
        return;
    jitscope_methods_flush(&host.methods);
    pthread_mutex_unlock(&host.lock);
}
