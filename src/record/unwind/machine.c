#include "record/unwind/machine.h"

#include "base/array.h"

enum { WORD = sizeof(uint64_t), UNTRACKED = JITSCOPE_RIP, MAX_DISTANCE = 1 << 24 };

static const struct jitscope_frame_value unknown = {.base = UNTRACKED};

/* Only the stack pointer and the registers that a callee must save matter to the callers. */
static const struct {
    enum jitscope_register number;
    x86_reg whole, parts[3];
} tracked[] = {
    {JITSCOPE_RSP, X86_REG_RSP, {X86_REG_ESP, X86_REG_SP, X86_REG_SPL}},
    {JITSCOPE_RBP, X86_REG_RBP, {X86_REG_EBP, X86_REG_BP, X86_REG_BPL}},
    {JITSCOPE_RBX, X86_REG_RBX, {X86_REG_EBX, X86_REG_BX, X86_REG_BL}},
    {JITSCOPE_R12, X86_REG_R12, {X86_REG_R12D, X86_REG_R12W, X86_REG_R12B}},
    {JITSCOPE_R13, X86_REG_R13, {X86_REG_R13D, X86_REG_R13W, X86_REG_R13B}},
    {JITSCOPE_R14, X86_REG_R14, {X86_REG_R14D, X86_REG_R14W, X86_REG_R14B}},
    {JITSCOPE_R15, X86_REG_R15, {X86_REG_R15D, X86_REG_R15W, X86_REG_R15B}},
};

static unsigned number_of(x86_reg name, bool or_part) {
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(tracked); i++) {
        const x86_reg *parts = tracked[i].parts;
        if (name == tracked[i].whole ||
            (or_part && (name == parts[0] || name == parts[1] || name == parts[2])))
            return tracked[i].number;
    }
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

static struct jitscope_frame_value register_value(const struct jitscope_machine *machine, x86_reg name) {
    unsigned number = number_of(name, false);
    return number == UNTRACKED ? unknown : machine->values[number];
}

static struct jitscope_frame_value place_of(const struct jitscope_machine *machine,
                                            const cs_x86_op *operand) {
    if (operand->type != X86_OP_MEM || operand->mem.index != X86_REG_INVALID ||
        operand->mem.segment != X86_REG_INVALID)
        return unknown;
    return moved(register_value(machine, operand->mem.base), operand->mem.disp);
}

static struct jitscope_frame_value value_of(const struct jitscope_machine *machine,
                                            const cs_x86_op *operand) {
    if (operand->type == X86_OP_REG)
        return register_value(machine, operand->reg);
    return operand->size == WORD ? load(machine, place_of(machine, operand)) : unknown;
}

static bool assign(struct jitscope_machine *machine, const cs_x86_op *target,
                   struct jitscope_frame_value value) {
    if (target->type == X86_OP_MEM)
        return store(machine, place_of(machine, target), value);
    unsigned number = target->type == X86_OP_REG ? number_of(target->reg, true) : UNTRACKED;
    if (number != UNTRACKED)
        machine->values[number] = target->size == WORD ? value : unknown;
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

bool jitscope_machine_step(struct jitscope_machine *machine, const cs_insn *instruction) {
    const cs_x86 *detail = &instruction->detail->x86;
    const cs_x86_op *first = &detail->operands[0], *second = &detail->operands[1];
    switch (instruction->id) {
    case X86_INS_PUSH:
        return push(machine, value_of(machine, first));
    case X86_INS_PUSHFQ:
        return push(machine, unknown);
    case X86_INS_POP:
        return assign(machine, first, pop(machine));
    case X86_INS_POPFQ:
        pop(machine);
        return true;
    case X86_INS_LEAVE:
        machine->values[JITSCOPE_RSP] = machine->values[JITSCOPE_RBP];
        jitscope_machine_pop(machine, JITSCOPE_RBP);
        return true;
    case X86_INS_ENTER:
        return false;
    case X86_INS_MOV:
        return assign(machine, first, value_of(machine, second));
    case X86_INS_LEA:
        return assign(machine, first, place_of(machine, second));
    case X86_INS_ADD:
    case X86_INS_SUB:
        if (second->type != X86_OP_IMM || first->size != WORD)
            return assign(machine, first, unknown);
        return assign(
            machine, first,
            moved(value_of(machine, first), instruction->id == X86_INS_ADD ? second->imm : -second->imm));
    case X86_INS_XCHG:
        return assign(machine, first, unknown) && assign(machine, second, unknown);
    case X86_INS_CMP:
    case X86_INS_TEST:
    case X86_INS_BT:
    case X86_INS_NOP:
        return true;
    default:
        return detail->op_count == 0 || first->type != X86_OP_REG || assign(machine, first, unknown);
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
