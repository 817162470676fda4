/* What one instruction does to the distance between rsp and rbp. */
#ifndef JITSCOPE_PROFILER_ARCH_X86_64_STACK_EFFECT_H
#define JITSCOPE_PROFILER_ARCH_X86_64_STACK_EFFECT_H

#include "profiler/arch/x86_64/decoding.h"

/* What is known on one path through a function. Zero it at the function's start. */
struct jitscope_x86_stack {
    bool has_frame; /* rbp has been set from rsp; without that, the rest mean nothing */
    bool has_copy, has_probe;
    struct jitscope_frame_depth depth;
    uint32_t copied_depth; /* the least at which rsp was copied, and so to which it may be put back */
    uint32_t pushed;       /* by the latest run of pushes */
    /* Of r11, where compilers keep the end of the loop that touches each page of a large frame. */
    struct jitscope_frame_depth probe;
};

/* For any instruction but a jump, call or return. */
void jitscope_x86_stack_step(struct jitscope_x86_stack *stack, const struct jitscope_x86_instruction *it);

/* Whether this is the comparison that ends the loop of `probe`. */
bool jitscope_x86_stack_ends_probe(const struct jitscope_x86_stack *stack,
                                   const struct jitscope_x86_instruction *it);

#endif
