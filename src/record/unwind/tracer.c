#include "record/unwind/tracer.h"

#include "base/must.h"
#include "record/unwind/machine.h"

enum { MAX_INSTRUCTIONS = 512, MAX_PATHS = 64, WINDOW_SIZE = 512, MAX_INSTRUCTION_SIZE = 15 };

struct path {
    uint64_t start;
    bool passed_a_call; /* which may not return, so that what follows it is another function */
    bool followed;
    struct jitscope_machine machine;
};

struct jitscope_tracer {
    csh decoder;
    cs_insn *instruction;

    const struct jitscope_code_reader *reader;
    uint8_t window[WINDOW_SIZE];
    uint64_t window_address;
    size_t window_size;

    struct path paths[MAX_PATHS];
    size_t path_count;
    size_t instructions_left;
    enum jitscope_trace_result result;
    struct jitscope_frame_rule rule;
};

struct jitscope_tracer *jitscope_tracer_create(void) {
    csh decoder;
    if (cs_open(CS_ARCH_X86, CS_MODE_64, &decoder) != CS_ERR_OK)
        return NULL;
    cs_option(decoder, CS_OPT_DETAIL, CS_OPT_ON);
    struct jitscope_tracer *tracer = jitscope_must_allocate(1, sizeof *tracer);
    tracer->decoder = decoder;
    tracer->instruction = jitscope_must_have(cs_malloc(decoder));
    return tracer;
}

void jitscope_tracer_destroy(struct jitscope_tracer *tracer) {
    if (!tracer)
        return;
    cs_free(tracer->instruction, 1);
    cs_close(&tracer->decoder);
    free(tracer);
}

/* Moves `*address` past the instruction. */
static bool decode(struct jitscope_tracer *tracer, uint64_t *address) {
    if (tracer->instructions_left == 0)
        return false;
    tracer->instructions_left--;
    uint64_t offset = *address - tracer->window_address;
    if (offset >= tracer->window_size || tracer->window_size - offset < MAX_INSTRUCTION_SIZE) {
        tracer->window_address = *address;
        tracer->window_size =
            tracer->reader->read(tracer->reader->context, *address, tracer->window, WINDOW_SIZE);
        offset = 0;
    }
    const uint8_t *bytes = tracer->window + offset;
    size_t size = tracer->window_size - offset;
    return cs_disasm_iter(tracer->decoder, &bytes, &size, address, tracer->instruction);
}

static void add_path(struct jitscope_tracer *tracer, const struct path *from, uint64_t start) {
    for (size_t i = 0; i < tracer->path_count; i++)
        if (tracer->paths[i].start == start)
            return;
    if (tracer->path_count < MAX_PATHS)
        tracer->paths[tracer->path_count++] = (struct path){start, from->passed_a_call, false, from->machine};
}

static void conclude(struct jitscope_tracer *tracer, const struct path *path,
                     enum jitscope_trace_result result, int32_t argument_size) {
    if (jitscope_machine_return(&path->machine, argument_size, &tracer->rule))
        tracer->result = result;
}

static bool is_register(const cs_x86_op *operand, x86_reg name) {
    return operand->type == X86_OP_REG && operand->reg == name;
}

static void follow_jump(struct jitscope_tracer *tracer, const struct path *path, const cs_x86_op *target) {
    if (target->type == X86_OP_IMM)
        add_path(tracer, path, target->imm);
    else if (jitscope_machine_has_left_frame(&path->machine))
        conclude(tracer, path, JITSCOPE_TRACE_RETURNS, 0);
    else if (is_register(target, X86_REG_RCX))
        conclude(tracer, path, JITSCOPE_TRACE_DISPATCHES, 0);
}

/* Zeroed memory decodes as additions to memory. */
static bool is_dead_end(const cs_insn *instruction) {
    return instruction->id == X86_INS_INT3 || instruction->id == X86_INS_UD2 ||
           instruction->id == X86_INS_HLT || (instruction->bytes[0] == 0 && instruction->bytes[1] == 0);
}

/* Returns whether the path goes straight on to `next`. */
static bool follow_instruction(struct jitscope_tracer *tracer, struct path *path, uint64_t next) {
    const cs_insn *instruction = tracer->instruction;
    const cs_x86 *detail = &instruction->detail->x86;
    const cs_x86_op *operands = detail->operands;
    if (instruction->id == X86_INS_RET) {
        conclude(tracer, path, JITSCOPE_TRACE_RETURNS, detail->op_count ? (uint16_t)operands[0].imm : 0);
    } else if (instruction->id == X86_INS_CALL) {
        path->passed_a_call = true;
        add_path(tracer, path, next);
    } else if (instruction->id == X86_INS_JMP) {
        follow_jump(tracer, path, &operands[0]);
    } else if (cs_insn_group(tracer->decoder, instruction, CS_GRP_JUMP)) {
        if (operands[0].type == X86_OP_IMM)
            add_path(tracer, path, operands[0].imm);
        return true;
    } else if (instruction->id == X86_INS_MOV && is_register(&operands[0], X86_REG_RBP) &&
               is_register(&operands[1], X86_REG_RSP)) {
        /* A prologue: the stack holds the caller's frame pointer, then the return address. */
        jitscope_machine_pop(&path->machine, JITSCOPE_RBP);
        if (!path->passed_a_call)
            conclude(tracer, path, JITSCOPE_TRACE_RETURNS, 0);
    } else {
        return !is_dead_end(instruction) && jitscope_machine_step(&path->machine, instruction);
    }
    return false;
}

/* Paths with no call on them are the surer, so they go first. */
static struct path *next_path(struct jitscope_tracer *tracer) {
    struct path *best = NULL;
    for (struct path *path = tracer->paths; path < tracer->paths + tracer->path_count; path++)
        if (!path->followed && (!best || (best->passed_a_call && !path->passed_a_call)))
            best = path;
    return best;
}

enum jitscope_trace_result jitscope_tracer_run(struct jitscope_tracer *tracer,
                                               const struct jitscope_code_reader *reader, uint64_t address,
                                               size_t *allowance, struct jitscope_frame_rule *rule_out) {
    size_t granted = JITSCOPE_MIN(*allowance, MAX_INSTRUCTIONS);
    tracer->reader = reader;
    tracer->window_size = 0;
    tracer->instructions_left = granted;
    tracer->result = JITSCOPE_TRACE_FAILED;
    tracer->paths[0] = (struct path){.start = address};
    jitscope_machine_init(&tracer->paths[0].machine);
    tracer->path_count = 1;

    for (struct path *path; tracer->result == JITSCOPE_TRACE_FAILED && (path = next_path(tracer));) {
        path->followed = true;
        uint64_t position = path->start;
        while (decode(tracer, &position) && follow_instruction(tracer, path, position))
            continue;
    }
    *allowance -= granted - tracer->instructions_left;
    *rule_out = tracer->rule;
    return tracer->result;
}
