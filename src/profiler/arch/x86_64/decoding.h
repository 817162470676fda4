/* One x86-64 instruction, as Zydis sees it. */
#ifndef JITSCOPE_PROFILER_ARCH_X86_64_DECODING_H
#define JITSCOPE_PROFILER_ARCH_X86_64_DECODING_H

#include <Zydis/Zydis.h>

#include "profiler/arch/arch.h"

struct jitscope_x86_instruction {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* Fails unless the bytes start with a whole instruction. It is quicker with NULL for `operands_out`. */
bool jitscope_x86_instruction_decode(const void *bytes, size_t size, ZydisDecodedInstruction *instruction_out,
                                     ZydisDecodedOperand *operands_out);

enum jitscope_flow jitscope_x86_instruction_flow(const ZydisDecodedInstruction *instruction);
struct jitscope_decoded jitscope_x86_instruction_summarise(const struct jitscope_x86_instruction *it,
                                                           uint64_t address);

/* `decode` of struct jitscope_arch. */
bool jitscope_x86_instruction_describe(const struct jitscope_range *code,
                                       struct jitscope_decoded *decoded_out);

#endif
