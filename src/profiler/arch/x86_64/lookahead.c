#include "profiler/arch/x86_64/lookahead.h"

#include "base/array.h"
#include "profiler/arch/x86_64/decoding.h"
#include "profiler/arch/x86_64/emulation.h"

enum { MAX_INSTRUCTIONS = 512, MAX_PATHS = 64, WINDOW_SIZE = 512 };

struct path {
    uint64_t start;
    bool passed_a_call; /* which may not return, so that what follows it is another function */
    bool followed;
    struct jitscope_x86_emulation emulation;
};

struct lookahead {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

    const struct jitscope_code_view *view;
    uint8_t window[WINDOW_SIZE];
    uint64_t window_address;
    size_t window_size;

    struct path paths[MAX_PATHS];
    size_t path_count;
    size_t instructions_left;
    enum jitscope_frame_exit result;
    struct jitscope_frame_rule *rule;
};

/* Moves `*address` past the instruction. Zeroed memory would decode as additions. */
static bool decode(struct lookahead *lookahead, uint64_t *address) {
    if (lookahead->instructions_left == 0)
        return false;
    lookahead->instructions_left--;
    uint64_t offset = *address - lookahead->window_address;
    if (offset >= lookahead->window_size || lookahead->window_size - offset < ZYDIS_MAX_INSTRUCTION_LENGTH) {
        lookahead->window_address = *address;
        lookahead->window_size =
            lookahead->view->read_code(lookahead->view->context, *address, lookahead->window, WINDOW_SIZE);
        offset = 0;
    }
    const uint8_t *bytes = lookahead->window + offset;
    size_t size = lookahead->window_size - offset;
    if ((size >= 2 && bytes[0] == 0 && bytes[1] == 0) ||
        !jitscope_x86_instruction_decode(bytes, size, &lookahead->instruction, lookahead->operands))
        return false;
    *address += lookahead->instruction.length;
    return true;
}

static void add_path(struct lookahead *lookahead, const struct path *from, uint64_t start) {
    for (size_t i = 0; i < lookahead->path_count; i++)
        if (lookahead->paths[i].start == start)
            return;
    if (lookahead->path_count < MAX_PATHS)
        lookahead->paths[lookahead->path_count++] =
            (struct path){start, from->passed_a_call, false, from->emulation};
}

static void conclude(struct lookahead *lookahead, const struct path *path, enum jitscope_frame_exit result,
                     int32_t argument_size) {
    if (jitscope_x86_emulation_return(&path->emulation, argument_size, lookahead->rule))
        lookahead->result = result;
}

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister name) {
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == name;
}

static void follow_jump(struct lookahead *lookahead, const struct path *path,
                        const ZydisDecodedOperand *target, uint64_t next) {
    if (target->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        add_path(lookahead, path, next + target->imm.value.u);
    else if (jitscope_x86_emulation_has_left_frame(&path->emulation))
        conclude(lookahead, path, JITSCOPE_FRAME_EXIT_RETURN, 0);
    else if (is_register(target, ZYDIS_REGISTER_RCX))
        conclude(lookahead, path, JITSCOPE_FRAME_EXIT_DISPATCH, 0);
}

static bool is_dead_end(const ZydisDecodedInstruction *instruction) {
    return instruction->mnemonic == ZYDIS_MNEMONIC_INT3 || instruction->mnemonic == ZYDIS_MNEMONIC_UD2 ||
           instruction->mnemonic == ZYDIS_MNEMONIC_HLT ||
           instruction->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
}

/* Returns whether the path goes straight on to `next`. */
static bool follow_instruction(struct lookahead *lookahead, struct path *path, uint64_t next) {
    const ZydisDecodedInstruction *instruction = &lookahead->instruction;
    const ZydisDecodedOperand *operands = lookahead->operands;
    if (is_dead_end(instruction))
        return false;
    if (instruction->mnemonic == ZYDIS_MNEMONIC_RET) {
        conclude(lookahead, path, JITSCOPE_FRAME_EXIT_RETURN,
                 instruction->operand_count_visible ? (uint16_t)operands[0].imm.value.u : 0);
    } else if (instruction->mnemonic == ZYDIS_MNEMONIC_CALL) {
        path->passed_a_call = true;
        add_path(lookahead, path, next);
    } else if (instruction->mnemonic == ZYDIS_MNEMONIC_JMP) {
        follow_jump(lookahead, path, &operands[0], next);
    } else if (instruction->meta.category == ZYDIS_CATEGORY_COND_BR) {
        if (operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            add_path(lookahead, path, next + operands[0].imm.value.u);
        return true;
    } else if (instruction->mnemonic == ZYDIS_MNEMONIC_MOV && is_register(&operands[0], ZYDIS_REGISTER_RBP) &&
               is_register(&operands[1], ZYDIS_REGISTER_RSP)) {
        /* A prologue: the stack holds the caller's frame pointer, then the return address. */
        jitscope_x86_emulation_pop(&path->emulation, JITSCOPE_RBP);
        if (!path->passed_a_call)
            conclude(lookahead, path, JITSCOPE_FRAME_EXIT_RETURN, 0);
    } else {
        return jitscope_x86_emulation_step(&path->emulation, instruction, operands);
    }
    return false;
}

/* Paths with no call on them are the surer, so they go first. */
static struct path *next_path(struct lookahead *lookahead) {
    struct path *best = NULL;
    for (struct path *path = lookahead->paths; path < lookahead->paths + lookahead->path_count; path++)
        if (!path->followed && (!best || (best->passed_a_call && !path->passed_a_call)))
            best = path;
    return best;
}

enum jitscope_frame_exit jitscope_x86_lookahead_run(const struct jitscope_code_view *view, uint64_t address,
                                                    size_t *allowance, struct jitscope_frame_rule *rule_out) {
    struct lookahead unzeroed, *lookahead = &unzeroed; /* it is large, and few of its paths are used */
    size_t granted = JITSCOPE_MIN(*allowance, MAX_INSTRUCTIONS);
    lookahead->view = view;
    lookahead->window_address = lookahead->window_size = 0;
    lookahead->rule = rule_out;
    lookahead->instructions_left = granted;
    lookahead->result = JITSCOPE_FRAME_EXIT_UNKNOWN;
    lookahead->paths[0] = (struct path){.start = address};
    jitscope_x86_emulation_init(&lookahead->paths[0].emulation);
    lookahead->path_count = 1;

    for (struct path *path;
         lookahead->result == JITSCOPE_FRAME_EXIT_UNKNOWN && (path = next_path(lookahead));) {
        path->followed = true;
        uint64_t position = path->start;
        while (decode(lookahead, &position) && follow_instruction(lookahead, path, position))
            continue;
    }
    *allowance -= granted - lookahead->instructions_left;
    return lookahead->result;
}

bool jitscope_x86_lookahead_skip_to_epilogue(const struct jitscope_code_view *view,
                                             struct jitscope_frame_state *frame) {
    enum { FARTHEST = 128 * 1024, PART_SIZE = 4096 };
    static const uint8_t restore[] = {0x48, 0x89, 0xdc}; /* mov %rbx, %rsp */
    uint64_t *registers = frame->registers;
    if (!jitscope_frame_knows(frame, JITSCOPE_RBX) ||
        registers[JITSCOPE_RBX] - registers[JITSCOPE_RSP] > FARTHEST)
        return false;
    uint8_t part[PART_SIZE];
    for (size_t done = 0, size = sizeof part; done < FARTHEST && size == sizeof part;
         done += size - sizeof restore) {
        size = view->read_code(view->context, registers[JITSCOPE_RIP] + done, part, sizeof part);
        const uint8_t *found = memmem(part, size, restore, sizeof restore);
        if (found) {
            registers[JITSCOPE_RIP] += done + (size_t)(found - part) + sizeof restore;
            registers[JITSCOPE_RSP] = registers[JITSCOPE_RBX];
            return true;
        }
    }
    return false;
}
