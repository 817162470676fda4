/* The functions that an agent remembers, so that it can move them, unload them, and tell of them again. */
#ifndef JITSCOPE_AGENT_LIVE_H
#define JITSCOPE_AGENT_LIVE_H

#include "agent/agent.h"

struct jitscope_live_code {
    uint64_t id;
    uint64_t time;
    uint32_t range_count;
    uint32_t packed_size;
    uint32_t description_size;           /* the part of that before the machine code */
    struct jitscope_range_node ranges[]; /* the packed description follows them */
};

/* Makes a record of a description as listeners are given it. Returns 0, -ENOMEM, or -E2BIG with a message. */
int jitscope_live_create(struct jitscope_agent *agent, const struct jitscope_code *code,
                         struct jitscope_error *error, struct jitscope_live_code **live_out);
void jitscope_live_free(struct jitscope_agent *agent, struct jitscope_live_code *live);

/* The function with this entry point, or NULL. */
struct jitscope_live_code *jitscope_live_find(struct jitscope_agent *agent, uint64_t entry);

/* These change the agent's set of functions and tell its listeners. Loading takes the record over. */
void jitscope_live_load(struct jitscope_agent *agent, struct jitscope_live_code *live,
                        const struct jitscope_code *code);
int jitscope_live_move(struct jitscope_agent *agent, struct jitscope_live_code *live, uint64_t entry);
void jitscope_live_unload(struct jitscope_agent *agent, struct jitscope_live_code *live);
void jitscope_live_unload_all(struct jitscope_agent *agent);

/* Tell one listener of a function's load or unload. A `time` of 0 stands for the function's own. */
void jitscope_live_replay(struct jitscope_agent *agent, const struct jitscope_live_code *live,
                          struct jitscope_subscriber *subscriber, uint64_t time);
void jitscope_live_replay_all(struct jitscope_agent *agent, struct jitscope_subscriber *subscriber,
                              uint64_t time);
void jitscope_live_tell_unload(struct jitscope_agent *agent, const struct jitscope_live_code *live,
                               struct jitscope_subscriber *subscriber, uint64_t time);

/* Points the ranges that have no bytes of their own at the code itself, unless `flags` forbid it. */
void jitscope_ranges_point_at_code(struct jitscope_range *ranges, size_t count, uint32_t flags);

#endif
