#include "agent/fork.h"

#include <errno.h>
#include <pthread.h>

#include "agent/call.h"

/* Process-wide, because the handlers of pthread_atfork take no context and cannot be removed. */
static struct {
    bool are_watched;
    bool holds_lock; /* false if a callback forks, since its thread has the lock already */
    struct jitscope_call call;
    uint64_t count;
} forks;

static void before_fork(void) {
    struct jitscope_call call = {0};
    forks.holds_lock = jitscope_call_begin(&call) == 0;
    forks.call = call;
}

static void after_fork_in_parent(void) {
    if (forks.holds_lock)
        jitscope_call_end(&forks.call, 0);
}

/* This cannot wait for the child's next call: a worker may run the inherited code and never compile. */
static void after_fork_in_child(void) {
    if (!forks.holds_lock)
        return;
    forks.count++;
    for (struct jitscope_agent *agent = jitscope_process_first_agent(); agent; agent = agent->next)
        jitscope_listeners_after_fork(agent, forks.count);
    jitscope_call_end(&forks.call, 0);
}

int jitscope_forks_watch(void) {
    if (!forks.are_watched && pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) != 0)
        return -ENOMEM;
    forks.are_watched = true;
    return 0;
}
