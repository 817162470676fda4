#include "profiler/arch/x86_64/function_end.h"

#include <Zydis/Zydis.h>

static bool is_tail_call_through_slot(const ZydisDecodedInstruction *instruction) {
    return (instruction->attributes & ZYDIS_ATTRIB_IS_RELATIVE) && !instruction->raw.imm[0].is_relative;
}

size_t jitscope_function_end_find(const uint8_t *code, size_t size) {
    ZydisDecoder decoder;
    ZydisDecodedInstruction instruction;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    size_t end = 0, furthest_target = 0;
    while (
        ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code + end, size - end, &instruction))) {
        end += instruction.length;
        ZydisInstructionCategory kind = instruction.meta.category;
        bool is_jump = kind == ZYDIS_CATEGORY_UNCOND_BR, is_direct = instruction.raw.imm[0].is_relative;
        uint64_t target = end + (uint64_t)instruction.raw.imm[0].value.s;
        if (is_jump && !is_direct && !is_tail_call_through_slot(&instruction))
            break;
        if ((is_jump || kind == ZYDIS_CATEGORY_COND_BR) && is_direct && target < size &&
            target > furthest_target)
            furthest_target = target;
        bool leaves = is_jump || kind == ZYDIS_CATEGORY_RET || instruction.mnemonic == ZYDIS_MNEMONIC_UD2 ||
                      instruction.mnemonic == ZYDIS_MNEMONIC_HLT;
        if (leaves && end > furthest_target)
            return end;
    }
    return size;
}
