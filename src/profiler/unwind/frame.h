/* The step from one frame's registers to its caller's, within a copy of the stack. */
#ifndef JITSCOPE_PROFILER_UNWIND_FRAME_H
#define JITSCOPE_PROFILER_UNWIND_FRAME_H

#include "object/frame_rule.h"
#include "profiler/model/machine_frame.h"

/* Fails if the rule needs a register or a word that is not known, or does not lead up the stack. */
bool jitscope_frame_step(const struct jitscope_frame_state *frame, const struct jitscope_frame_rule *rule,
                         const struct jitscope_stack_copy *stack, struct jitscope_frame_state *caller_out);

static inline bool jitscope_frame_rule_starts_thread(const struct jitscope_frame_rule *rule) {
    return !(rule->restored & 1U << JITSCOPE_REGISTER_IP);
}

#endif
