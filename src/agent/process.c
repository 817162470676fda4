#include "agent/process.h"

#include <errno.h>
#include <pthread.h>

/* Process-wide because the protocols are: a process has one perf map, one list for GDB and one OProfile dump,
 * whichever engine writes to them, and a fork has to find every agent. */
static struct {
    pthread_mutex_t lock;
    _Atomic pthread_t owner; /* 0 while the lock is free */
    struct jitscope_agent *agents;
    uint64_t last_id;
    bool has_failures;
} process = {.lock = PTHREAD_MUTEX_INITIALIZER};

int jitscope_process_lock(struct jitscope_call *call_out) {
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

int jitscope_process_unlock(const struct jitscope_call *call, int result) {
    struct jitscope_call saved = *call;
    atomic_store_explicit(&process.owner, 0, memory_order_relaxed);
    pthread_mutex_unlock(&process.lock);
    pthread_setcancelstate(saved.cancel_state, &saved.cancel_state);
    errno = saved.saved_errno;
    return result;
}

struct jitscope_agent *jitscope_process_first_agent(void) {
    return process.agents;
}

void jitscope_process_add_agent(struct jitscope_agent *agent) {
    agent->next = process.agents;
    process.agents = agent;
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

bool jitscope_process_take_failures(void) {
    bool had_failures = process.has_failures;
    process.has_failures = false;
    return had_failures;
}

uint64_t jitscope_process_new_id(void) {
    return ++process.last_id;
}
