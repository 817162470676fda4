#include "profiler/arch/x86_64/emulation.h"

#include <limits.h>
#include <stdlib.h>

#include "base/array.h"

enum {
    WORD = sizeof(uint64_t),
    WORD_BITS = WORD * CHAR_BIT,
    UNTRACKED = JITSCOPE_RIP,
    MAX_DISTANCE = 1 << 24
};

static const struct jitscope_frame_value unknown = {.base = UNTRACKED};

/* Only the stack pointer and the registers that a callee must save matter to the callers. */
static const struct {
    enum jitscope_x86_register number;
    ZydisRegister name;
} tracked[] = {
    {JITSCOPE_RSP, ZYDIS_REGISTER_RSP}, {JITSCOPE_RBP, ZYDIS_REGISTER_RBP},
    {JITSCOPE_RBX, ZYDIS_REGISTER_RBX}, {JITSCOPE_R12, ZYDIS_REGISTER_R12},
    {JITSCOPE_R13, ZYDIS_REGISTER_R13}, {JITSCOPE_R14, ZYDIS_REGISTER_R14},
    {JITSCOPE_R15, ZYDIS_REGISTER_R15},
};

static unsigned number_of(ZydisRegister name) {
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(tracked); i++)
        if (name == tracked[i].name)
            return tracked[i].number;
    return UNTRACKED;
}

void jitscope_x86_emulation_init(struct jitscope_x86_emulation *emulation) {
    *emulation = (struct jitscope_x86_emulation){0};
    for (unsigned number = 0; number < JITSCOPE_REGISTER_COUNT; number++)
        emulation->values[number].base = number;
}

static bool is_place(struct jitscope_frame_value value) {
    return !value.loaded && (value.base == JITSCOPE_RSP || value.base == JITSCOPE_RBP);
}

static bool are_equal(struct jitscope_frame_value a, struct jitscope_frame_value b) {
    return a.base == b.base && a.offset == b.offset && a.loaded == b.loaded;
}

static struct jitscope_frame_value moved(struct jitscope_frame_value value, int64_t distance) {
    if (!is_place(value) || distance < -MAX_DISTANCE || distance > MAX_DISTANCE ||
        llabs(value.offset + distance) > MAX_DISTANCE)
        return unknown;
    value.offset += (int32_t)distance;
    return value;
}

static struct jitscope_frame_value load(const struct jitscope_x86_emulation *emulation,
                                        struct jitscope_frame_value place) {
    if (!is_place(place))
        return unknown;
    for (size_t i = 0; i < emulation->store_count; i++)
        if (are_equal(emulation->stores[i].place, place))
            return emulation->stores[i].value;
    place.loaded = true;
    return place;
}

/* A store of an unknown value is noted only over a known one: no function restores a register from a spill.
 */
static bool store(struct jitscope_x86_emulation *emulation, struct jitscope_frame_value place,
                  struct jitscope_frame_value value) {
    size_t slot = 0;
    while (slot < emulation->store_count && !are_equal(emulation->stores[slot].place, place))
        slot++;
    if (!is_place(place) || (slot == emulation->store_count && value.base == UNTRACKED))
        return true;
    if (slot == JITSCOPE_X86_EMULATED_STORES)
        return false;
    emulation->stores[slot].place = place;
    emulation->stores[slot].value = value;
    emulation->store_count = JITSCOPE_MAX(emulation->store_count, slot + 1);
    return true;
}

static struct jitscope_frame_value register_value(const struct jitscope_x86_emulation *emulation,
                                                  ZydisRegister name) {
    unsigned number = number_of(name);
    return number == UNTRACKED ? unknown : emulation->values[number];
}

static struct jitscope_frame_value place_of(const struct jitscope_x86_emulation *emulation,
                                            const ZydisDecodedOperand *operand) {
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index != ZYDIS_REGISTER_NONE ||
        operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS)
        return unknown;
    return moved(register_value(emulation, operand->mem.base), operand->mem.disp.value);
}

static struct jitscope_frame_value value_of(const struct jitscope_x86_emulation *emulation,
                                            const ZydisDecodedOperand *operand) {
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return register_value(emulation, operand->reg.value);
    return operand->size == WORD_BITS ? load(emulation, place_of(emulation, operand)) : unknown;
}

static bool assign(struct jitscope_x86_emulation *emulation, const ZydisDecodedOperand *target,
                   struct jitscope_frame_value value) {
    if (target->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return store(emulation, place_of(emulation, target), value);
    unsigned number =
        target->type == ZYDIS_OPERAND_TYPE_REGISTER
            ? number_of(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, target->reg.value))
            : UNTRACKED;
    if (number != UNTRACKED)
        emulation->values[number] = target->size == WORD_BITS ? value : unknown;
    return true;
}

static bool push(struct jitscope_x86_emulation *emulation, struct jitscope_frame_value value) {
    struct jitscope_frame_value *top = &emulation->values[JITSCOPE_RSP];
    *top = moved(*top, -WORD);
    return store(emulation, *top, value);
}

static struct jitscope_frame_value pop(struct jitscope_x86_emulation *emulation) {
    struct jitscope_frame_value *top = &emulation->values[JITSCOPE_RSP], value = load(emulation, *top);
    *top = moved(*top, WORD);
    return value;
}

void jitscope_x86_emulation_pop(struct jitscope_x86_emulation *emulation, enum jitscope_x86_register target) {
    struct jitscope_frame_value value = pop(emulation);
    emulation->values[target] = value;
}

static bool forget_written_registers(struct jitscope_x86_emulation *emulation,
                                     const ZydisDecodedOperand *operands, size_t count) {
    for (const ZydisDecodedOperand *operand = operands; operand < operands + count; operand++)
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            assign(emulation, operand, unknown);
    return true;
}

bool jitscope_x86_emulation_step(struct jitscope_x86_emulation *emulation,
                                 const ZydisDecodedInstruction *instruction,
                                 const ZydisDecodedOperand *operands) {
    const ZydisDecodedOperand *first = &operands[0], *second = &operands[1];
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
        return push(emulation, value_of(emulation, first));
    case ZYDIS_MNEMONIC_PUSHFQ:
        return push(emulation, unknown);
    case ZYDIS_MNEMONIC_POP:
        return assign(emulation, first, pop(emulation));
    case ZYDIS_MNEMONIC_POPFQ:
        pop(emulation);
        return true;
    case ZYDIS_MNEMONIC_LEAVE:
        emulation->values[JITSCOPE_RSP] = emulation->values[JITSCOPE_RBP];
        jitscope_x86_emulation_pop(emulation, JITSCOPE_RBP);
        return true;
    case ZYDIS_MNEMONIC_ENTER:
        return false;
    case ZYDIS_MNEMONIC_MOV:
        return assign(emulation, first, value_of(emulation, second));
    case ZYDIS_MNEMONIC_LEA:
        return assign(emulation, first, place_of(emulation, second));
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        if (second->type != ZYDIS_OPERAND_TYPE_IMMEDIATE || first->size != WORD_BITS)
            return assign(emulation, first, unknown);
        return assign(emulation, first,
                      moved(value_of(emulation, first), instruction->mnemonic == ZYDIS_MNEMONIC_ADD
                                                            ? second->imm.value.s
                                                            : -second->imm.value.s));
    case ZYDIS_MNEMONIC_XCHG:
        return assign(emulation, first, unknown) && assign(emulation, second, unknown);
    default:
        return forget_written_registers(emulation, operands, instruction->operand_count_visible);
    }
}

bool jitscope_x86_emulation_has_left_frame(const struct jitscope_x86_emulation *emulation) {
    struct jitscope_frame_value saved = moved(emulation->values[JITSCOPE_RSP], -WORD);
    saved.loaded = true;
    return saved.base != UNTRACKED && are_equal(emulation->values[JITSCOPE_RBP], saved);
}

bool jitscope_x86_emulation_return(const struct jitscope_x86_emulation *emulation, int32_t argument_size,
                                   struct jitscope_frame_rule *rule_out) {
    struct jitscope_frame_value top = emulation->values[JITSCOPE_RSP], return_address = load(emulation, top);
    if (!return_address.loaded || (top.base == JITSCOPE_RSP && top.offset < 0))
        return false;
    *rule_out =
        (struct jitscope_frame_rule){.cfa = moved(top, WORD + argument_size), .restored = 1U << JITSCOPE_RIP};
    rule_out->values[JITSCOPE_RIP] = return_address;
    for (unsigned number = 0; number < JITSCOPE_REGISTER_COUNT; number++) {
        struct jitscope_frame_value value = emulation->values[number];
        if (!(jitscope_elf_arch_x86_64.callee_saved & 1U << number) || value.base == UNTRACKED)
            continue;
        if (are_equal(value, (struct jitscope_frame_value){.base = number})) {
            rule_out->kept |= 1U << number;
        } else {
            rule_out->restored |= 1U << number;
            rule_out->values[number] = value;
        }
    }
    return rule_out->cfa.base != UNTRACKED;
}
