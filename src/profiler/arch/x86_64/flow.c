#include "profiler/arch/x86_64/flow.h"

#include <string.h>

#include "profiler/arch/x86_64/decoding.h"

enum { DIRECT_CALL = 0xe8, DIRECT_JUMP = 0xe9, DIRECT_LENGTH = 5 };

/* The length of an indirect call from its opcode on, or 0 if the bytes are not one. Intel's manual, "ModR/M
   and SIB Bytes". */
static size_t indirect_call_length(const uint8_t *bytes, size_t size) {
    enum { OPCODE = 0xff, EXTENSION = 2, HAS_INDEX = 4, NO_BASE = 5, FIELD_MASK = 7 };
    enum { PLAIN, SHORT_DISPLACEMENT, LONG_DISPLACEMENT, REGISTER };
    unsigned mode = bytes[1] >> 6, base = bytes[1] & FIELD_MASK;
    size_t length = 2;
    if (bytes[0] != OPCODE || (bytes[1] >> 3 & FIELD_MASK) != EXTENSION)
        return 0;
    if (mode != REGISTER && base == HAS_INDEX) {
        if (size == length)
            return 0;
        base = bytes[length++] & FIELD_MASK;
    }
    if (mode == LONG_DISPLACEMENT || (mode == PLAIN && base == NO_BASE))
        return length + sizeof(int32_t);
    return length + (mode == SHORT_DISPLACEMENT);
}

enum jitscope_call_kind jitscope_x86_flow_read_call(const struct jitscope_code_view *view,
                                                    uint64_t return_address) {
    enum { SHORTEST = 2, LONGEST = 7 };
    static const uint8_t call_rcx[SHORTEST] = {0xff, 0xd1}; /* see lookahead.h */
    uint8_t bytes[LONGEST], *end = bytes + LONGEST;
    /* A call may be the first instruction of its mapping. */
    size_t size = LONGEST;
    while (view->read_code(view->context, return_address - size, end - size, size) != size)
        if (--size < SHORTEST)
            return JITSCOPE_CALL_UNREADABLE;

    if (memcmp(end - SHORTEST, call_rcx, SHORTEST) == 0)
        return JITSCOPE_CALL_DISPATCH;
    if (size >= DIRECT_LENGTH && end[-DIRECT_LENGTH] == DIRECT_CALL)
        return JITSCOPE_CALL_OTHER;
    for (size_t length = SHORTEST; length <= size; length++)
        if (indirect_call_length(end - length, length) == length)
            return JITSCOPE_CALL_OTHER;
    return JITSCOPE_CALL_NONE;
}

bool jitscope_x86_flow_next_target(const struct jitscope_range *code, uint64_t *offset,
                                   uint64_t *target_out) {
    const uint8_t *bytes = code->bytes;
    for (uint64_t i = *offset; i + DIRECT_LENGTH <= code->size; i++) {
        if (bytes[i] != DIRECT_CALL && bytes[i] != DIRECT_JUMP)
            continue;
        int32_t distance;
        memcpy(&distance, &bytes[i + 1], sizeof distance);
        *target_out = code->address + i + DIRECT_LENGTH + (uint64_t)(int64_t)distance;
        *offset = i + 1;
        return true;
    }
    return false;
}

static bool is_tail_call_through_slot(const ZydisDecodedInstruction *instruction) {
    return (instruction->attributes & ZYDIS_ATTRIB_IS_RELATIVE) && !instruction->raw.imm[0].is_relative;
}

/* Follows the branches. A jump through a table could lead anywhere. */
size_t jitscope_x86_flow_measure_function(const uint8_t *code, size_t size) {
    ZydisDecodedInstruction instruction;
    size_t end = 0, furthest_target = 0;
    while (jitscope_x86_instruction_decode(code + end, size - end, &instruction, NULL)) {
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
