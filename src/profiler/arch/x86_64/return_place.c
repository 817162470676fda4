#include "profiler/arch/x86_64/return_place.h"

#include "base/array.h"
#include "object/arch/x86_64.h"
#include "profiler/arch/x86_64/decoding.h"

enum { WORD = sizeof(uint64_t), REGISTERS = 16, MAX_PUSHES = 16, MAX_PATHS = 48, MAX_DEPTH = 1 << 16 };

/* Where a value was at the first instruction: a register by its encoding, or ON_STACK plus an offset. */
enum { UNKNOWN = -1, ON_STACK = REGISTERS };

static const uint8_t register_numbers[REGISTERS] = {JITSCOPE_RAX, JITSCOPE_RCX, JITSCOPE_RDX, JITSCOPE_RBX,
                                                    JITSCOPE_RSP, JITSCOPE_RBP, JITSCOPE_RSI, JITSCOPE_RDI,
                                                    JITSCOPE_R8,  JITSCOPE_R9,  JITSCOPE_R10, JITSCOPE_R11,
                                                    JITSCOPE_R12, JITSCOPE_R13, JITSCOPE_R14, JITSCOPE_R15};

struct path {
    uint64_t offset;
    bool passed_a_call; /* which may not return */
    int32_t registers[REGISTERS];
    int32_t pushed[MAX_PUSHES];
    size_t push_count;
    int32_t beneath; /* the word under those */
};

struct search {
    const struct jitscope_range *code;
    struct path paths[MAX_PATHS];
    size_t path_count;
    struct jitscope_return_place place;
};

static int encoding_of(const ZydisDecodedOperand *operand) {
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return UNKNOWN;
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value);
    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15 ? (int)(whole - ZYDIS_REGISTER_RAX)
                                                                      : UNKNOWN;
}

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister name) {
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == name;
}

static void lose_stack(struct path *path) {
    path->push_count = 0;
    path->beneath = UNKNOWN;
}

static void push(struct path *path, int32_t value) {
    if (path->push_count == MAX_PUSHES)
        lose_stack(path);
    path->pushed[path->push_count++] = value;
}

static int32_t peek(const struct path *path, size_t words) {
    if (words < path->push_count)
        return path->pushed[path->push_count - 1 - words];
    return path->beneath == UNKNOWN || path->beneath > MAX_DEPTH
               ? UNKNOWN
               : path->beneath + (int32_t)(words - path->push_count) * WORD;
}

static int32_t pop(struct path *path) {
    int32_t value = peek(path, 0);
    if (path->push_count)
        path->push_count--;
    else
        path->beneath = peek(path, 1);
    return value;
}

static void move_stack_pointer(struct path *path, int64_t distance) {
    if (distance % WORD || distance < -MAX_DEPTH || distance > MAX_DEPTH) {
        lose_stack(path);
        return;
    }
    for (; distance > 0; distance -= WORD)
        pop(path);
    for (; distance < 0; distance += WORD)
        push(path, UNKNOWN);
}

static int32_t value_of(const struct path *path, const ZydisDecodedOperand *operand) {
    if (encoding_of(operand) != UNKNOWN)
        return path->registers[encoding_of(operand)];
    bool is_slot = operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RSP &&
                   operand->mem.index == ZYDIS_REGISTER_NONE && operand->mem.disp.value >= 0 &&
                   operand->mem.disp.value < MAX_DEPTH;
    return is_slot ? peek(path, (size_t)operand->mem.disp.value / WORD) : UNKNOWN;
}

static void assign(struct path *path, const ZydisDecodedOperand *target, int32_t value) {
    if (is_register(target, ZYDIS_REGISTER_RSP))
        lose_stack(path);
    else if (encoding_of(target) != UNKNOWN)
        path->registers[encoding_of(target)] = value;
}

static void emulate(struct path *path, const struct jitscope_x86_instruction *it) {
    const ZydisDecodedOperand *first = &it->operands[0], *second = &it->operands[1];
    ZydisMnemonic mnemonic = it->instruction.mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
        push(path, value_of(path, first));
    } else if (mnemonic == ZYDIS_MNEMONIC_POP) {
        assign(path, first, pop(path));
    } else if (mnemonic == ZYDIS_MNEMONIC_MOV) {
        assign(path, first, value_of(path, second));
    } else if ((mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB) &&
               is_register(first, ZYDIS_REGISTER_RSP) && second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        move_stack_pointer(path, mnemonic == ZYDIS_MNEMONIC_ADD ? second->imm.value.s : -second->imm.value.s);
    } else if (it->instruction.operand_count_visible && first->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
        assign(path, first, UNKNOWN);
    }
}

/* The return address is now on top of the stack. */
static void conclude(struct search *search, const struct path *path, bool is_sure, bool is_before_prologue) {
    int32_t value = peek(path, 0);
    is_sure &= !path->passed_a_call;
    if (value == UNKNOWN || (!is_sure && search->place.kind != JITSCOPE_RETURN_IN_FRAME))
        return;
    search->place = (struct jitscope_return_place){
        .kind = value >= ON_STACK ? JITSCOPE_RETURN_ON_STACK : JITSCOPE_RETURN_IN_REGISTER,
        .number = value >= ON_STACK ? (uint32_t)value - ON_STACK : register_numbers[value],
        .is_sure = is_sure,
        .is_before_prologue = is_before_prologue};
}

static void branch(struct search *search, const struct path *from, uint64_t offset) {
    for (size_t i = 0; i < search->path_count; i++)
        if (search->paths[i].offset == offset)
            return;
    if (search->path_count == MAX_PATHS)
        return;
    search->paths[search->path_count] = *from;
    search->paths[search->path_count++].offset = offset;
}

static bool takes_frame_down(const struct jitscope_x86_instruction *it) {
    const ZydisDecodedOperand *first = &it->operands[0], *second = &it->operands[1];
    if (it->instruction.mnemonic == ZYDIS_MNEMONIC_MOV)
        return (is_register(first, ZYDIS_REGISTER_RSP) && is_register(second, ZYDIS_REGISTER_RBP)) ||
               (is_register(first, ZYDIS_REGISTER_RBP) && second->type == ZYDIS_OPERAND_TYPE_MEMORY);
    return it->instruction.mnemonic == ZYDIS_MNEMONIC_LEAVE ||
           (it->instruction.mnemonic == ZYDIS_MNEMONIC_POP && is_register(first, ZYDIS_REGISTER_RBP));
}

/* Returns whether the path goes straight on. */
static bool follow(struct search *search, struct path *path, const struct jitscope_x86_instruction *it) {
    const ZydisDecodedOperand *first = &it->operands[0];
    ZydisMnemonic mnemonic = it->instruction.mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_JMP || it->instruction.meta.category == ZYDIS_CATEGORY_COND_BR) {
        if (first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
            path->offset + first->imm.value.u < search->code->size)
            branch(search, path, path->offset + first->imm.value.u);
        else /* a tail call, or perhaps a switch */
            conclude(search, path, false, false);
        return mnemonic != ZYDIS_MNEMONIC_JMP;
    }
    if (mnemonic == ZYDIS_MNEMONIC_CALL) {
        path->passed_a_call = true;
        branch(search, path, path->offset);
    } else if (mnemonic == ZYDIS_MNEMONIC_RET) {
        conclude(search, path, true, false);
    } else if (takes_frame_down(it)) {
        search->place = (struct jitscope_return_place){.is_sure = true};
    } else if (mnemonic == ZYDIS_MNEMONIC_MOV && is_register(first, ZYDIS_REGISTER_RBP) &&
               is_register(&it->operands[1], ZYDIS_REGISTER_RSP)) {
        pop(path);
        conclude(search, path, true, true);
    } else if (mnemonic != ZYDIS_MNEMONIC_INT3 && mnemonic != ZYDIS_MNEMONIC_UD2) {
        emulate(path, it);
        return true;
    }
    return false;
}

static bool decode(const struct jitscope_range *code, uint64_t *offset, struct jitscope_x86_instruction *it) {
    if (*offset >= code->size ||
        !jitscope_x86_instruction_decode((const uint8_t *)code->bytes + *offset, code->size - *offset,
                                         &it->instruction, it->operands))
        return false;
    *offset += it->instruction.length;
    return true;
}

struct jitscope_return_place jitscope_x86_return_place_find(const struct jitscope_range *code,
                                                            uint64_t offset, size_t allowance) {
    struct search search = {
        .code = code, .paths = {{.offset = offset, .beneath = ON_STACK}}, .path_count = 1};
    for (int32_t i = 0; i < REGISTERS; i++)
        search.paths[0].registers[i] = i;
    for (size_t i = 0; i < search.path_count && !search.place.is_sure; i++) {
        struct path path = search.paths[i];
        struct jitscope_x86_instruction it;
        for (bool goes_on = true; goes_on && allowance > 0 && decode(code, &path.offset, &it); allowance--)
            goes_on = follow(&search, &path, &it);
    }
    return search.place;
}
