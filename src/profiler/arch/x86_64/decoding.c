#include "profiler/arch/x86_64/decoding.h"

bool jitscope_code_decode(const struct jitscope_code *code, uint32_t offset,
                          struct jitscope_decoded *decoded_out) {
    const struct jitscope_range *range = code->ranges, *end = range + code->range_count;
    for (; range < end && offset >= range->size; range++)
        offset -= (uint32_t)range->size;
    if (range == end)
        return false;
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    decoded_out->address = range->address + offset;
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, (const uint8_t *)range->bytes + offset,
                                               range->size - offset, &decoded_out->instruction,
                                               decoded_out->operands)) &&
           decoded_out->instruction.encoding != ZYDIS_INSTRUCTION_ENCODING_MVEX; /* Knights Corner's */
}

static bool is_relative(const ZydisDecodedOperand *operand) {
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY
               ? operand->mem.base == ZYDIS_REGISTER_RIP
               : operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative;
}

uint64_t jitscope_decoded_address_in(const struct jitscope_decoded *decoded) {
    for (size_t i = 0; i < decoded->instruction.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        ZyanU64 address;
        if (is_relative(operand) && ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&decoded->instruction, operand,
                                                                          decoded->address, &address)))
            return address;
        if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            return operand->imm.value.u;
    }
    return 0;
}

bool jitscope_decoded_branches(const struct jitscope_decoded *decoded) {
    ZydisInstructionCategory category = decoded->instruction.meta.category;
    return category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_COND_BR ||
           decoded->instruction.mnemonic == ZYDIS_MNEMONIC_JMP;
}
