/* One listener at work: telling it of an event, and noting that it failed. */
#ifndef JITSCOPE_AGENT_SUBSCRIBER_H
#define JITSCOPE_AGENT_SUBSCRIBER_H

#include "agent/agent.h"

/* Calls one of a subscriber's callbacks, which may be NULL, and notes a failure. */
void jitscope_subscriber_tell(const struct jitscope_agent *agent, struct jitscope_subscriber *subscriber,
                              int (*callback)(void *, const struct jitscope_event *),
                              const struct jitscope_event *event);

void jitscope_subscriber_fail(const struct jitscope_agent *agent, struct jitscope_subscriber *subscriber,
                              int failure);

bool jitscope_subscriber_takes_image(const struct jitscope_subscriber *subscriber,
                                     const struct jitscope_image *image);

/* Closes and frees a subscriber, unless an agent has it. */
void jitscope_subscriber_release(struct jitscope_subscriber *subscriber);

#endif
