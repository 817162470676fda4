#include "agent/process.h"

#include <errno.h>
#include <pthread.h>

#include "agent/listeners.h"

/* Process-wide because the protocols are: a process has one perf map, one list for GDB and one OProfile dump,
 * whichever engine writes to them, and a fork has to find every agent. */
static struct {
    pthread_mutex_t lock;
    _Atomic pthread_t owner; /* 0 while the lock is free */
    struct jitscope_agent *agents;
    uint64_t last_id;
    uint64_t forks;
    bool has_failures;
    bool watches_forks;
    bool fork_holds_lock;
    struct jitscope_call fork_call;
} process = {.lock = PTHREAD_MUTEX_INITIALIZER};

int jitscope_process_enter(struct jitscope_call *call_out) {
    pthread_t self = pthread_self();
    if (pthread_equal(atomic_load_explicit(&process.owner, memory_order_relaxed), self))
        return -EDEADLK;
    /* Sinks call write, where a cancelled thread would end with the lock held. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &call_out->cancel_state);
    call_out->saved_errno = errno;
    pthread_mutex_lock(&process.lock);
    atomic_store_explicit(&process.owner, self, memory_order_relaxed);
    return 0;
}

int jitscope_process_leave(const struct jitscope_call *call, int result) {
    struct jitscope_call saved = *call;
    if (process.has_failures) {
        for (struct jitscope_agent *agent = process.agents; agent; agent = agent->next)
            jitscope_listeners_drop_failed(agent);
        process.has_failures = false;
    }
    atomic_store_explicit(&process.owner, 0, memory_order_relaxed);
    pthread_mutex_unlock(&process.lock);
    pthread_setcancelstate(saved.cancel_state, &saved.cancel_state);
    errno = saved.saved_errno;
    return result;
}

static void before_fork(void) {
    struct jitscope_call call = {0};
    process.fork_holds_lock = jitscope_process_enter(&call) == 0;
    process.fork_call = call;
}

static void after_fork_in_parent(void) {
    if (process.fork_holds_lock)
        jitscope_process_leave(&process.fork_call, 0);
}

/* This cannot wait for the child's next call: a worker may run the inherited code and never compile. */
static void after_fork_in_child(void) {
    if (!process.fork_holds_lock)
        return;
    process.forks++;
    for (struct jitscope_agent *agent = process.agents; agent; agent = agent->next)
        jitscope_listeners_after_fork(agent, process.forks);
    jitscope_process_leave(&process.fork_call, 0);
}

int jitscope_process_add_agent(struct jitscope_agent *agent) {
    if (!process.watches_forks && pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) != 0)
        return -ENOMEM;
    process.watches_forks = true;
    agent->next = process.agents;
    process.agents = agent;
    return 0;
}

void jitscope_process_remove_agent(struct jitscope_agent *agent) {
    struct jitscope_agent **link = &process.agents;
    while (*link != agent)
        link = &(*link)->next;
    *link = agent->next;
}

struct jitscope_subscriber *jitscope_process_find_sink(uint32_t sink) {
    for (const struct jitscope_agent *agent = process.agents; agent; agent = agent->next)
        for (size_t i = 0; i < agent->subscribers.count; i++)
            if (agent->subscribers.items[i]->sink == sink)
                return agent->subscribers.items[i];
    return NULL;
}

void jitscope_process_note_failure(void) {
    process.has_failures = true;
}

uint64_t jitscope_process_new_id(void) {
    return ++process.last_id;
}
