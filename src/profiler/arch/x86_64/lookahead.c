#include "profiler/arch/x86_64/lookahead.h"

#include "base/must.h"
#include "profiler/arch/x86_64/machine.h"

enum { MAX_INSTRUCTIONS = 512, MAX_PATHS = 64, WINDOW_SIZE = 512 };

struct path {
    uint64_t start;
    bool passed_a_call; /* which may not return, so that what follows it is another function */
    bool followed;
    struct jitscope_machine machine;
};

struct jitscope_lookahead {
    ZydisDecoder decoder;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

    const struct jitscope_code_view *view;
    uint8_t window[WINDOW_SIZE];
    uint64_t window_address;
    size_t window_size;

    struct path paths[MAX_PATHS];
    size_t path_count;
    size_t instructions_left;
    enum jitscope_outlook result;
    struct jitscope_frame_rule rule;
};

struct jitscope_lookahead *jitscope_lookahead_create(void) {
    struct jitscope_lookahead *lookahead = jitscope_must_allocate(1, sizeof *lookahead);
    ZydisDecoderInit(&lookahead->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return lookahead;
}

void jitscope_lookahead_destroy(struct jitscope_lookahead *lookahead) {
    free(lookahead);
}

/* Moves `*address` past the instruction. Zeroed memory would decode as additions. */
static bool decode(struct jitscope_lookahead *lookahead, uint64_t *address) {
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
        ZYAN_FAILED(ZydisDecoderDecodeFull(&lookahead->decoder, bytes, size, &lookahead->instruction,
                                           lookahead->operands)))
        return false;
    *address += lookahead->instruction.length;
    return true;
}

static void add_path(struct jitscope_lookahead *lookahead, const struct path *from, uint64_t start) {
    for (size_t i = 0; i < lookahead->path_count; i++)
        if (lookahead->paths[i].start == start)
            return;
    if (lookahead->path_count < MAX_PATHS)
        lookahead->paths[lookahead->path_count++] =
            (struct path){start, from->passed_a_call, false, from->machine};
}

static void conclude(struct jitscope_lookahead *lookahead, const struct path *path,
                     enum jitscope_outlook result, int32_t argument_size) {
    if (jitscope_machine_return(&path->machine, argument_size, &lookahead->rule))
        lookahead->result = result;
}

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister name) {
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == name;
}

static void follow_jump(struct jitscope_lookahead *lookahead, const struct path *path,
                        const ZydisDecodedOperand *target, uint64_t next) {
    if (target->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        add_path(lookahead, path, next + target->imm.value.u);
    else if (jitscope_machine_has_left_frame(&path->machine))
        conclude(lookahead, path, JITSCOPE_OUTLOOK_RETURNS, 0);
    else if (is_register(target, ZYDIS_REGISTER_RCX))
        conclude(lookahead, path, JITSCOPE_OUTLOOK_DISPATCHES, 0);
}

static bool is_dead_end(const ZydisDecodedInstruction *instruction) {
    return instruction->mnemonic == ZYDIS_MNEMONIC_INT3 || instruction->mnemonic == ZYDIS_MNEMONIC_UD2 ||
           instruction->mnemonic == ZYDIS_MNEMONIC_HLT ||
           instruction->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
}

/* Returns whether the path goes straight on to `next`. */
static bool follow_instruction(struct jitscope_lookahead *lookahead, struct path *path, uint64_t next) {
    const ZydisDecodedInstruction *instruction = &lookahead->instruction;
    const ZydisDecodedOperand *operands = lookahead->operands;
    if (is_dead_end(instruction))
        return false;
    if (instruction->mnemonic == ZYDIS_MNEMONIC_RET) {
        conclude(lookahead, path, JITSCOPE_OUTLOOK_RETURNS,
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
        jitscope_machine_pop(&path->machine, JITSCOPE_RBP);
        if (!path->passed_a_call)
            conclude(lookahead, path, JITSCOPE_OUTLOOK_RETURNS, 0);
    } else {
        return jitscope_machine_step(&path->machine, instruction, operands);
    }
    return false;
}

/* Paths with no call on them are the surer, so they go first. */
static struct path *next_path(struct jitscope_lookahead *lookahead) {
    struct path *best = NULL;
    for (struct path *path = lookahead->paths; path < lookahead->paths + lookahead->path_count; path++)
        if (!path->followed && (!best || (best->passed_a_call && !path->passed_a_call)))
            best = path;
    return best;
}

enum jitscope_outlook jitscope_lookahead_run(struct jitscope_lookahead *lookahead,
                                             const struct jitscope_code_view *view, uint64_t address,
                                             size_t *allowance, struct jitscope_frame_rule *rule_out) {
    size_t granted = JITSCOPE_MIN(*allowance, MAX_INSTRUCTIONS);
    lookahead->view = view;
    lookahead->window_size = 0;
    lookahead->instructions_left = granted;
    lookahead->result = JITSCOPE_OUTLOOK_UNKNOWN;
    lookahead->paths[0] = (struct path){.start = address};
    jitscope_machine_init(&lookahead->paths[0].machine);
    lookahead->path_count = 1;

    for (struct path *path; lookahead->result == JITSCOPE_OUTLOOK_UNKNOWN && (path = next_path(lookahead));) {
        path->followed = true;
        uint64_t position = path->start;
        while (decode(lookahead, &position) && follow_instruction(lookahead, path, position))
            continue;
    }
    *allowance -= granted - lookahead->instructions_left;
    *rule_out = lookahead->rule;
    return lookahead->result;
}
