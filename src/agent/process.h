/* The library's one lock, and the list of agents. */
#ifndef JITSCOPE_AGENT_PROCESS_H
#define JITSCOPE_AGENT_PROCESS_H

#include "agent/agent.h"

/* What a public function puts back before it returns. */
struct jitscope_call {
    int saved_errno;
    int cancel_state;
};

/* Takes the lock. Returns 0, or -EDEADLK inside a callback. */
int jitscope_process_enter(struct jitscope_call *call_out);

/* Drops the listeners that failed during the call, releases the lock, and passes `result` on. */
int jitscope_process_leave(const struct jitscope_call *call, int result);

/* Returns 0 or -ENOMEM. */
int jitscope_process_add_agent(struct jitscope_agent *agent);
void jitscope_process_remove_agent(struct jitscope_agent *agent);

/* The sink's subscriber, if any agent has it on. */
struct jitscope_subscriber *jitscope_process_find_sink(uint32_t sink);

/* Has `jitscope_process_leave` look for listeners that failed. */
void jitscope_process_note_failure(void);

uint64_t jitscope_process_new_id(void);

#endif
