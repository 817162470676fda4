/* An agent's listeners: adding and dropping them, and telling them of events. */
#ifndef JITSCOPE_AGENT_LISTENERS_H
#define JITSCOPE_AGENT_LISTENERS_H

#include "agent/agent.h"

/* Gives a subscriber the live code and adds it to the agent. On failure it is not added, and not closed. */
int jitscope_listeners_attach(struct jitscope_agent *agent, struct jitscope_subscriber *subscriber);

/* Closes and frees a subscriber, unless an agent has it. */
void jitscope_subscriber_release(struct jitscope_subscriber *subscriber);

void jitscope_listeners_drop_all(struct jitscope_agent *agent);
void jitscope_listeners_drop_failed(struct jitscope_agent *agent);
void jitscope_listeners_after_fork(struct jitscope_agent *agent, uint64_t forks);

/* Brings `wants` and `sinks` up to date. */
void jitscope_listeners_sum_up(struct jitscope_agent *agent);

/* Calls one of a subscriber's callbacks, which may be NULL, and notes a failure. */
void jitscope_subscriber_tell(const struct jitscope_agent *agent, struct jitscope_subscriber *subscriber,
                              int (*callback)(void *, const struct jitscope_event *),
                              const struct jitscope_event *event);

void jitscope_subscriber_fail(const struct jitscope_agent *agent, struct jitscope_subscriber *subscriber,
                              int failure);

bool jitscope_subscriber_takes_image(const struct jitscope_subscriber *subscriber,
                                     const struct jitscope_image *image);

#endif
