/* The bracket around every public call that needs the lock. */
#ifndef JITSCOPE_AGENT_CALL_H
#define JITSCOPE_AGENT_CALL_H

#include "agent/listeners.h"
#include "agent/process.h"

/* Returns 0, or -EDEADLK inside a callback. */
static inline int jitscope_call_begin(struct jitscope_call *call_out) {
    return jitscope_process_lock(call_out);
}

/* Drops the listeners that failed during the call, releases the lock, and passes `result` on. */
static inline int jitscope_call_end(const struct jitscope_call *call, int result) {
    if (jitscope_process_take_failures())
        for (struct jitscope_agent *agent = jitscope_process_first_agent(); agent; agent = agent->next)
            jitscope_listeners_drop_failed(agent);
    return jitscope_process_unlock(call, result);
}

#endif
