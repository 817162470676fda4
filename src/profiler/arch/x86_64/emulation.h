/* What instructions do to the stack and the registers, in terms of the registers before the first of them. */
#ifndef JITSCOPE_PROFILER_ARCH_X86_64_EMULATION_H
#define JITSCOPE_PROFILER_ARCH_X86_64_EMULATION_H

#include <Zydis/Zydis.h>

#include "object/arch/x86_64.h"
#include "object/frame_rule.h"

enum { JITSCOPE_X86_EMULATED_STORES = 12 };

struct jitscope_x86_emulation {
    struct jitscope_frame_value values[JITSCOPE_REGISTER_COUNT];
    struct {
        struct jitscope_frame_value place, value;
    } stores[JITSCOPE_X86_EMULATED_STORES];
    size_t store_count;
};

void jitscope_x86_emulation_init(struct jitscope_x86_emulation *emulation);

/* For any instruction but a jump, call or return. Fails if it loses track of the stack. */
bool jitscope_x86_emulation_step(struct jitscope_x86_emulation *emulation,
                                 const ZydisDecodedInstruction *instruction,
                                 const ZydisDecodedOperand *operands);

void jitscope_x86_emulation_pop(struct jitscope_x86_emulation *emulation, enum jitscope_x86_register target);

/* Whether the last word to leave the stack was the caller's frame pointer. */
bool jitscope_x86_emulation_has_left_frame(const struct jitscope_x86_emulation *emulation);

/* The rule, given that the next instruction returns and drops `argument_size` bytes. */
bool jitscope_x86_emulation_return(const struct jitscope_x86_emulation *emulation, int32_t argument_size,
                                   struct jitscope_frame_rule *rule_out);

#endif
