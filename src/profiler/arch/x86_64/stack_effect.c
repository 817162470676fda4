#include "profiler/arch/x86_64/stack_effect.h"

#include "base/array.h"

enum { WORD = sizeof(uint64_t), DEEPEST = 1 << 30 };

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister name) {
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == name;
}

static bool writes(const struct jitscope_x86_instruction *it, ZydisRegister name) {
    for (size_t i = 0; i < it->instruction.operand_count; i++) {
        const ZydisDecodedOperand *operand = &it->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
            ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value) == name)
            return true;
    }
    return false;
}

/* Succeeds if the instruction sets its first operand to a register plus a constant. */
static bool sets_from(const struct jitscope_x86_instruction *it, ZydisRegister base, int64_t *offset_out) {
    const ZydisDecodedOperand *target = &it->operands[0], *source = &it->operands[1];
    switch (it->instruction.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
        *offset_out = 0;
        return is_register(source, base);
    case ZYDIS_MNEMONIC_LEA:
        *offset_out = source->mem.disp.value;
        return source->mem.base == base && source->mem.index == ZYDIS_REGISTER_NONE;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        if (!is_register(target, base) || source->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
            return false;
        *offset_out =
            it->instruction.mnemonic == ZYDIS_MNEMONIC_ADD ? source->imm.value.s : -source->imm.value.s;
        return true;
    default:
        return false;
    }
}

static uint32_t deepened(uint32_t depth, int64_t amount) {
    return (uint32_t)JITSCOPE_MIN(JITSCOPE_MAX(depth + amount, 0), DEEPEST);
}

static void deepen(struct jitscope_frame_depth *depth, int64_t least, int64_t most) {
    depth->least = deepened(depth->least, least);
    if (depth->most != JITSCOPE_ANY_DEPTH)
        depth->most = deepened(depth->most, most);
}

static struct jitscope_frame_depth exactly(int64_t depth) {
    return (struct jitscope_frame_depth){deepened(0, depth), deepened(0, depth)};
}

static void move_stack_pointer(struct jitscope_x86_stack *stack, const struct jitscope_x86_instruction *it) {
    const ZydisDecodedOperand *source = &it->operands[1];
    ZydisMnemonic mnemonic = it->instruction.mnemonic;
    bool pushes = mnemonic == ZYDIS_MNEMONIC_PUSH || mnemonic == ZYDIS_MNEMONIC_PUSHFQ;
    bool pops = (mnemonic == ZYDIS_MNEMONIC_POP && !is_register(&it->operands[0], ZYDIS_REGISTER_RSP)) ||
                mnemonic == ZYDIS_MNEMONIC_POPFQ;
    int64_t offset = pushes ? -WORD : WORD;
    stack->pushed = pushes ? stack->pushed + WORD : 0;
    if (pushes || pops || sets_from(it, ZYDIS_REGISTER_RSP, &offset)) {
        deepen(&stack->depth, -offset, -offset);
    } else if (sets_from(it, ZYDIS_REGISTER_RBP, &offset)) {
        stack->depth = exactly(-offset);
    } else if (mnemonic == ZYDIS_MNEMONIC_AND && source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
               source->imm.value.s <= -WORD) {
        deepen(&stack->depth, 0, -source->imm.value.s - WORD);
    } else {
        /* Room of a size that is known only at run time is being made, or given back. */
        if (mnemonic != ZYDIS_MNEMONIC_SUB)
            stack->depth.least = stack->has_copy ? JITSCOPE_MIN(stack->depth.least, stack->copied_depth) : 0;
        stack->depth.most = JITSCOPE_ANY_DEPTH;
    }
}

static void set_probe(struct jitscope_x86_stack *stack, const struct jitscope_x86_instruction *it) {
    int64_t offset;
    bool is_new = stack->depth.most != JITSCOPE_ANY_DEPTH && sets_from(it, ZYDIS_REGISTER_RSP, &offset);
    stack->has_probe = is_new || (stack->has_probe && sets_from(it, ZYDIS_REGISTER_R11, &offset));
    if (is_new)
        stack->probe = stack->depth;
    if (stack->has_probe)
        deepen(&stack->probe, -offset, -offset);
}

void jitscope_x86_stack_step(struct jitscope_x86_stack *stack, const struct jitscope_x86_instruction *it) {
    int64_t offset;
    if (writes(it, ZYDIS_REGISTER_RBP)) {
        bool builds_frame = sets_from(it, ZYDIS_REGISTER_RSP, &offset) && offset >= 0;
        *stack = (struct jitscope_x86_stack){.has_frame = builds_frame,
                                             .depth = exactly(builds_frame ? offset : 0)};
    } else if (!stack->has_frame) {
        return;
    } else if (writes(it, ZYDIS_REGISTER_RSP)) {
        move_stack_pointer(stack, it);
    } else {
        if (writes(it, ZYDIS_REGISTER_R11))
            set_probe(stack, it);
        if (it->instruction.mnemonic == ZYDIS_MNEMONIC_MOV && sets_from(it, ZYDIS_REGISTER_RSP, &offset)) {
            stack->copied_depth =
                stack->has_copy ? JITSCOPE_MIN(stack->copied_depth, stack->depth.least) : stack->depth.least;
            stack->has_copy = true;
        }
    }
}

bool jitscope_x86_stack_ends_probe(const struct jitscope_x86_stack *stack,
                                   const struct jitscope_x86_instruction *it) {
    return stack->has_probe && it->instruction.mnemonic == ZYDIS_MNEMONIC_CMP &&
           is_register(&it->operands[0], ZYDIS_REGISTER_RSP) &&
           is_register(&it->operands[1], ZYDIS_REGISTER_R11);
}
