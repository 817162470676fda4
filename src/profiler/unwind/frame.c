#include "profiler/unwind/frame.h"

/* `cfa` is used only by values that count from it. */
static bool place_of(const struct jitscope_frame_state *frame, struct jitscope_frame_value value,
                     uint64_t cfa, uint64_t *place_out) {
    if (value.base != JITSCOPE_CFA && !jitscope_frame_knows(frame, value.base))
        return false;
    *place_out = (value.base == JITSCOPE_CFA ? cfa : frame->registers[value.base]) + value.offset;
    return true;
}

static bool fetch(const struct jitscope_stack_copy *stack, struct jitscope_frame_value value, uint64_t place,
                  uint64_t *result_out) {
    if (value.loaded && !jitscope_stack_copy_read(stack, place, &place))
        return false;
    *result_out = place + value.addend;
    return true;
}

bool jitscope_frame_step(const struct jitscope_frame_state *frame, const struct jitscope_frame_rule *rule,
                         const struct jitscope_stack_copy *stack, struct jitscope_frame_state *caller_out) {
    uint64_t place, cfa, stack_pointer = frame->registers[JITSCOPE_REGISTER_SP];
    if (!place_of(frame, rule->cfa, 0, &place) || !fetch(stack, rule->cfa, place, &cfa))
        return false;
    *caller_out = *frame;
    caller_out->interrupted = rule->is_signal;
    caller_out->known = (frame->known & rule->kept) | 1U << JITSCOPE_REGISTER_SP;
    caller_out->registers[JITSCOPE_REGISTER_SP] = cfa;

    for (uint32_t left = rule->restored; left; left &= left - 1) {
        unsigned number = __builtin_ctz(left);
        struct jitscope_frame_value value = rule->values[number];
        if (!place_of(frame, value, cfa, &place))
            continue;
        /* Compilers do not note that an epilogue has popped a register: its rule then points below the stack.
         */
        if (value.loaded && place < stack_pointer && !rule->is_signal)
            caller_out->known |= frame->known & stack->callee_saved & 1U << number;
        else if (fetch(stack, value, place, &caller_out->registers[number]))
            caller_out->known |= 1U << number;
    }
    /* A signal's handler may run on a stack of its own, and vfork takes its return address off the stack. */
    bool has_no_frame = frame->interrupted && !rule->values[JITSCOPE_REGISTER_IP].loaded;
    return jitscope_frame_knows(caller_out, JITSCOPE_REGISTER_IP) &&
           (rule->is_signal || caller_out->registers[JITSCOPE_REGISTER_SP] + has_no_frame > stack_pointer);
}
