/* One frame's registers, and the copy of the stack that it lies on. */
#ifndef JITSCOPE_PROFILER_MODEL_MACHINE_FRAME_H
#define JITSCOPE_PROFILER_MODEL_MACHINE_FRAME_H

#include <string.h>

#include "object/arch/arch.h"

struct jitscope_stack_copy {
    uint64_t start;
    const uint8_t *bytes;
    size_t size;
    uint32_t callee_saved; /* a bit for each register that frames on it preserve */
};

struct jitscope_frame_state {
    uint64_t registers[JITSCOPE_REGISTER_COUNT];
    uint32_t known;   /* a bit for each register */
    bool interrupted; /* IP is the next instruction to run, and not a return address */
};

static inline bool jitscope_stack_copy_read(const struct jitscope_stack_copy *stack, uint64_t address,
                                            uint64_t *word_out) {
    uint64_t offset = address - stack->start;
    if (offset >= stack->size || stack->size - offset < sizeof *word_out)
        return false;
    memcpy(word_out, stack->bytes + offset, sizeof *word_out);
    return true;
}

/* An address within the instruction that the frame is at: for a caller, its call. */
static inline uint64_t jitscope_frame_address(const struct jitscope_frame_state *frame) {
    return frame->registers[JITSCOPE_REGISTER_IP] - !frame->interrupted;
}

static inline bool jitscope_frame_knows(const struct jitscope_frame_state *frame, unsigned number) {
    return frame->known & 1U << number;
}

#endif
