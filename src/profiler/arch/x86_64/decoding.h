/* One x86-64 instruction of a compilation. */
#ifndef JITSCOPE_PROFILER_ARCH_X86_64_DECODING_H
#define JITSCOPE_PROFILER_ARCH_X86_64_DECODING_H

#include <stdbool.h>

#include <Zydis/Zydis.h>
#include <jitscope/code.h>

struct jitscope_decoded {
    uint64_t address;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* Fails where no range has a whole instruction at the offset. */
bool jitscope_code_decode(const struct jitscope_code *code, uint32_t offset,
                          struct jitscope_decoded *decoded_out);

/* The address in the instruction: a branch's target, a place relative to the instruction, or a constant. 0 if
   it has none. */
uint64_t jitscope_decoded_address_in(const struct jitscope_decoded *decoded);

/* Whether it is a jump or a call. */
bool jitscope_decoded_branches(const struct jitscope_decoded *decoded);

#endif
