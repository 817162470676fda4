#include "profiler/arch/x86_64/machine.h"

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
    enum jitscope_register number;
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

void jitscope_machine_init(struct jitscope_machine *machine) {
    *machine = (struct jitscope_machine){0};
    for (unsigned number = 0; number < UNTRACKED; number++)
        machine->values[number].base = number;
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

static struct jitscope_frame_value load(const struct jitscope_machine *machine,
                                        struct jitscope_frame_value place) {
    if (!is_place(place))
        return unknown;
    for (size_t i = 0; i < machine->store_count; i++)
        if (are_equal(machine->stores[i].place, place))
            return machine->stores[i].value;
    place.loaded = true;
    return place;
}

/* A store of an unknown value is noted only over a known one: no function restores a register from a spill.
 */
static bool store(struct jitscope_machine *machine, struct jitscope_frame_value place,
                  struct jitscope_frame_value value) {
    size_t slot = 0;
    while (slot < machine->store_count && !are_equal(machine->stores[slot].place, place))
        slot++;
    if (!is_place(place) || (slot == machine->store_count && value.base == UNTRACKED))
        return true;
    if (slot == JITSCOPE_MACHINE_STORES)
        return false;
    machine->stores[slot].place = place;
    machine->stores[slot].value = value;
    machine->store_count = JITSCOPE_MAX(machine->store_count, slot + 1);
    return true;
}

static struct jitscope_frame_value register_value(const struct jitscope_machine *machine,
                                                  ZydisRegister name) {
    unsigned number = number_of(name);
    return number == UNTRACKED ? unknown : machine->values[number];
}

static struct jitscope_frame_value place_of(const struct jitscope_machine *machine,
                                            const ZydisDecodedOperand *operand) {
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index != ZYDIS_REGISTER_NONE ||
        operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS)
        return unknown;
    return moved(register_value(machine, operand->mem.base), operand->mem.disp.value);
}

static struct jitscope_frame_value value_of(const struct jitscope_machine *machine,
                                            const ZydisDecodedOperand *operand) {
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return register_value(machine, operand->reg.value);
    return operand->size == WORD_BITS ? load(machine, place_of(machine, operand)) : unknown;
}

static bool assign(struct jitscope_machine *machine, const ZydisDecodedOperand *target,
                   struct jitscope_frame_value value) {
    if (target->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return store(machine, place_of(machine, target), value);
    unsigned number =
        target->type == ZYDIS_OPERAND_TYPE_REGISTER
            ? number_of(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, target->reg.value))
            : UNTRACKED;
    if (number != UNTRACKED)
        machine->values[number] = target->size == WORD_BITS ? value : unknown;
    return true;
}

static bool push(struct jitscope_machine *machine, struct jitscope_frame_value value) {
    struct jitscope_frame_value *top = &machine->values[JITSCOPE_RSP];
    *top = moved(*top, -WORD);
    return store(machine, *top, value);
}

static struct jitscope_frame_value pop(struct jitscope_machine *machine) {
    struct jitscope_frame_value *top = &machine->values[JITSCOPE_RSP], value = load(machine, *top);
    *top = moved(*top, WORD);
    return value;
}

void jitscope_machine_pop(struct jitscope_machine *machine, enum jitscope_register target) {
    struct jitscope_frame_value value = pop(machine);
    machine->values[target] = value;
}

static bool forget_written_registers(struct jitscope_machine *machine, const ZydisDecodedOperand *operands,
                                     size_t count) {
    for (const ZydisDecodedOperand *operand = operands; operand < operands + count; operand++)
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            assign(machine, operand, unknown);
    return true;
}

bool jitscope_machine_step(struct jitscope_machine *machine, const ZydisDecodedInstruction *instruction,
                           const ZydisDecodedOperand *operands) {
    const ZydisDecodedOperand *first = &operands[0], *second = &operands[1];
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
        return push(machine, value_of(machine, first));
    case ZYDIS_MNEMONIC_PUSHFQ:
        return push(machine, unknown);
    case ZYDIS_MNEMONIC_POP:
        return assign(machine, first, pop(machine));
    case ZYDIS_MNEMONIC_POPFQ:
        pop(machine);
        return true;
    case ZYDIS_MNEMONIC_LEAVE:
        machine->values[JITSCOPE_RSP] = machine->values[JITSCOPE_RBP];
        jitscope_machine_pop(machine, JITSCOPE_RBP);
        return true;
    case ZYDIS_MNEMONIC_ENTER:
        return false;
    case ZYDIS_MNEMONIC_MOV:
        return assign(machine, first, value_of(machine, second));
    case ZYDIS_MNEMONIC_LEA:
        return assign(machine, first, place_of(machine, second));
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        if (second->type != ZYDIS_OPERAND_TYPE_IMMEDIATE || first->size != WORD_BITS)
            return assign(machine, first, unknown);
        return assign(machine, first,
                      moved(value_of(machine, first), instruction->mnemonic == ZYDIS_MNEMONIC_ADD
                                                          ? second->imm.value.s
                                                          : -second->imm.value.s));
    case ZYDIS_MNEMONIC_XCHG:
        return assign(machine, first, unknown) && assign(machine, second, unknown);
    default:
        return forget_written_registers(machine, operands, instruction->operand_count_visible);
    }
}

bool jitscope_machine_has_left_frame(const struct jitscope_machine *machine) {
    struct jitscope_frame_value saved = moved(machine->values[JITSCOPE_RSP], -WORD);
    saved.loaded = true;
    return saved.base != UNTRACKED && are_equal(machine->values[JITSCOPE_RBP], saved);
}

bool jitscope_machine_return(const struct jitscope_machine *machine, int32_t argument_size,
                             struct jitscope_frame_rule *rule_out) {
    struct jitscope_frame_value top = machine->values[JITSCOPE_RSP], return_address = load(machine, top);
    if (!return_address.loaded || (top.base == JITSCOPE_RSP && top.offset < 0))
        return false;
    *rule_out =
        (struct jitscope_frame_rule){.cfa = moved(top, WORD + argument_size), .restored = 1U << JITSCOPE_RIP};
    rule_out->values[JITSCOPE_RIP] = return_address;
    for (unsigned number = 0; number < UNTRACKED; number++) {
        struct jitscope_frame_value value = machine->values[number];
        if (!(JITSCOPE_CALLEE_SAVED_REGISTERS & 1U << number) || value.base == UNTRACKED)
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
