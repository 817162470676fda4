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
int jitscope_process_lock(struct jitscope_call *call_out);

/* Releases the lock, and passes `result` on. Whoever may have told a listener anything uses call.h. */
int jitscope_process_unlock(const struct jitscope_call *call, int result);

struct jitscope_agent *jitscope_process_first_agent(void);
void jitscope_process_add_agent(struct jitscope_agent *agent);
void jitscope_process_remove_agent(struct jitscope_agent *agent);

/* The sink's subscriber, if any agent has it on. */
struct jitscope_subscriber *jitscope_process_find_sink(uint32_t sink);

/* Whether a listener has failed since the last time of asking, so that other calls need not look for one. */
void jitscope_process_note_failure(void);
bool jitscope_process_take_failures(void);

uint64_t jitscope_process_new_id(void);

#endif
