/* An agent's listeners: adding and dropping them, and replaying the live code to those that come late. */
#ifndef JITSCOPE_AGENT_LISTENERS_H
#define JITSCOPE_AGENT_LISTENERS_H

#include "agent/agent.h"

/* As `jitscope_listener_add` and `jitscope_listener_remove`, under the lock. */
int jitscope_listeners_add(struct jitscope_agent *agent, const struct jitscope_listener *given,
                           uint64_t *id_out);
int jitscope_listeners_remove(struct jitscope_agent *agent, uint64_t id);

/* Gives a subscriber the live code and adds it to the agent. On failure it is not added, and not closed. */
int jitscope_listeners_attach(struct jitscope_agent *agent, struct jitscope_subscriber *subscriber);

void jitscope_listeners_drop_all(struct jitscope_agent *agent);
void jitscope_listeners_drop_failed(struct jitscope_agent *agent);
void jitscope_listeners_after_fork(struct jitscope_agent *agent, uint64_t forks);

/* Brings `wants` and `sinks` up to date. */
void jitscope_listeners_sum_up(struct jitscope_agent *agent);

#endif
