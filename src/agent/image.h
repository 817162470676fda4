/* The whole ELF objects that an agent remembers. */
#ifndef JITSCOPE_AGENT_IMAGE_H
#define JITSCOPE_AGENT_IMAGE_H

#include "agent/agent.h"

/* As `jitscope_image_load` and `jitscope_image_unload`, under the lock. */
int jitscope_images_load(struct jitscope_agent *agent, const struct jitscope_image *given,
                         struct jitscope_error *error);
int jitscope_images_unload(struct jitscope_agent *agent, uint64_t key);

/* A `time` of 0 stands for each image's own. */
void jitscope_images_replay(struct jitscope_agent *agent, struct jitscope_subscriber *subscriber,
                            uint64_t time);
void jitscope_images_unload_all(struct jitscope_agent *agent);

#endif
