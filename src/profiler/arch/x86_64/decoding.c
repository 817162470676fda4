#include "profiler/arch/x86_64/decoding.h"

bool jitscope_x86_instruction_decode(const void *bytes, size_t size, ZydisDecodedInstruction *instruction_out,
                                     ZydisDecodedOperand *operands_out) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(operands_out
                            ? ZydisDecoderDecodeFull(&decoder, bytes, size, instruction_out, operands_out)
                            : ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, instruction_out));
}

enum jitscope_flow jitscope_x86_instruction_flow(const ZydisDecodedInstruction *instruction) {
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
        return JITSCOPE_FLOW_JUMP;
    case ZYDIS_MNEMONIC_CALL:
        return JITSCOPE_FLOW_CALL;
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_HLT:
        return JITSCOPE_FLOW_END;
    default:
        return instruction->meta.category == ZYDIS_CATEGORY_COND_BR ? JITSCOPE_FLOW_BRANCH
                                                                    : JITSCOPE_FLOW_ONWARD;
    }
}

static bool is_relative(const ZydisDecodedOperand *operand) {
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY
               ? operand->mem.base == ZYDIS_REGISTER_RIP
               : operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative;
}

/* A branch's target, a place relative to the instruction, or a constant. */
static uint64_t address_in(const struct jitscope_x86_instruction *it, uint64_t own_address) {
    for (size_t i = 0; i < it->instruction.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &it->operands[i];
        ZyanU64 address;
        if (is_relative(operand) &&
            ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&it->instruction, operand, own_address, &address)))
            return address;
        if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            return operand->imm.value.u;
    }
    return 0;
}

static enum jitscope_reference reference_of(const struct jitscope_x86_instruction *it, bool branches) {
    if (branches && it->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return JITSCOPE_REFERENCE_TARGET;
    if (it->instruction.attributes & ZYDIS_ATTRIB_IS_RELATIVE)
        return it->instruction.mnemonic == ZYDIS_MNEMONIC_LEA ? JITSCOPE_REFERENCE_POINTER
                                                              : JITSCOPE_REFERENCE_READ;
    return it->instruction.raw.imm[0].size == 64 ? JITSCOPE_REFERENCE_POINTER : JITSCOPE_REFERENCE_CONSTANT;
}

/* Zeros decode as `add [rax], al`. */
static bool is_zeros(const ZydisDecodedInstruction *instruction) {
    return instruction->mnemonic == ZYDIS_MNEMONIC_ADD && instruction->opcode == 0 &&
           instruction->raw.modrm.mod == 0 && instruction->raw.modrm.reg == 0 &&
           instruction->raw.modrm.rm == 0;
}

static bool is_implausible(const ZydisDecodedInstruction *instruction) {
    ZydisInstructionCategory category = instruction->meta.category;
    return category == ZYDIS_CATEGORY_IO || category == ZYDIS_CATEGORY_IOSTRINGOP ||
           instruction->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
           (instruction->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED &&
            instruction->mnemonic != ZYDIS_MNEMONIC_HLT);
}

struct jitscope_decoded jitscope_x86_instruction_summarise(const struct jitscope_x86_instruction *it,
                                                           uint64_t address) {
    const ZydisDecodedInstruction *instruction = &it->instruction;
    struct jitscope_decoded decoded = {.size = instruction->length,
                                       .skippable_size =
                                           instruction->attributes & ZYDIS_ATTRIB_HAS_LOCK ? 1 : 0,
                                       .flow = jitscope_x86_instruction_flow(instruction),
                                       .address = address_in(it, address),
                                       .is_padding = instruction->mnemonic == ZYDIS_MNEMONIC_NOP,
                                       .is_zeros = is_zeros(instruction),
                                       .is_implausible = is_implausible(instruction)};
    decoded.reference = reference_of(it, jitscope_decoded_branches(&decoded));
    return decoded;
}

bool jitscope_x86_instruction_describe(const struct jitscope_range *code,
                                       struct jitscope_decoded *decoded_out) {
    struct jitscope_x86_instruction it;
    if (!jitscope_x86_instruction_decode(code->bytes, code->size, &it.instruction, it.operands) ||
        it.instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX) /* Knights Corner's */
        return false;
    *decoded_out = jitscope_x86_instruction_summarise(&it, code->address);
    return true;
}
