/* From a description as a JIT gives it to one as listeners are given it. */
#ifndef JITSCOPE_AGENT_CODE_H
#define JITSCOPE_AGENT_CODE_H

#include "agent/agent.h"

/* What the descriptions of one call have in common. Set `module` and zero the rest to start. */
struct jitscope_batch {
    const char *module;
    /* The unwind data that is indexed now, since the functions of an image may all share one section. */
    const void *eh_frame;
    size_t eh_frame_size;
    uint64_t eh_frame_address;
};

/* Checks a description and fills in its defaults. Its unwind data is cut down to what covers it, which may be
 * nothing. `code_out` points into the agent's scratch. Every failure but -ENOMEM has a message. */
int jitscope_code_prepare(struct jitscope_agent *agent, struct jitscope_batch *batch,
                          const struct jitscope_code *given, struct jitscope_error *error,
                          struct jitscope_code *code_out);

#endif
