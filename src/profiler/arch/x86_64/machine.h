/* What instructions do to the stack and the registers, in terms of the registers before the first of them. */
#ifndef JITSCOPE_PROFILER_ARCH_X86_64_MACHINE_H
#define JITSCOPE_PROFILER_ARCH_X86_64_MACHINE_H

#include <Zydis/Zydis.h>

#include "object/frame_rule.h"

enum { JITSCOPE_MACHINE_STORES = 12 };

struct jitscope_machine {
    struct jitscope_frame_value values[JITSCOPE_RIP];
    struct {
        struct jitscope_frame_value place, value;
    } stores[JITSCOPE_MACHINE_STORES];
    size_t store_count;
};

void jitscope_machine_init(struct jitscope_machine *machine);

/* For any instruction but a jump, call or return. Fails if it loses track of the stack. */
bool jitscope_machine_step(struct jitscope_machine *machine, const ZydisDecodedInstruction *instruction,
                           const ZydisDecodedOperand *operands);

void jitscope_machine_pop(struct jitscope_machine *machine, enum jitscope_register target);

/* Whether the last word to leave the stack was the caller's frame pointer. */
bool jitscope_machine_has_left_frame(const struct jitscope_machine *machine);

/* The rule, given that the next instruction returns and drops `argument_size` bytes. */
bool jitscope_machine_return(const struct jitscope_machine *machine, int32_t argument_size,
                             struct jitscope_frame_rule *rule_out);

#endif
