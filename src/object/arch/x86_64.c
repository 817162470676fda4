#include "object/arch/x86_64.h"

#include <elf.h>
#include <string.h>

#include "base/array.h"

/* ---- PLT stubs, as GNU ld, gold, lld and mold write them ---- */

enum { USUAL_STUB_SIZE = 16 };

enum role { PASSES, JUMPS_BY_SLOT, LOADS_SLOT, PUSHES_INDEX, PUSHES, PUSHES_TABLE };

static const struct instruction {
    uint8_t opcode[4];
    uint8_t opcode_size;
    bool has_operand; /* of 32 bits */
    enum role role;
} instructions[] = {
    {{0xf3, 0x0f, 0x1e, 0xfa}, 4, false, PASSES}, /* endbr64 */
    {{0xf2}, 1, false, PASSES},                   /* bnd */
    {{0x41, 0xbb}, 2, true, PASSES},              /* mov $index, %r11d */
    {{0xff, 0x25}, 2, true, JUMPS_BY_SLOT},       /* jmp *slot(%rip) */
    {{0x4c, 0x8b, 0x1d}, 3, true, LOADS_SLOT},    /* mov slot(%rip), %r11, before a retpoline */
    {{0x68}, 1, true, PUSHES_INDEX},              /* push $index */
    {{0x41, 0x53}, 2, false, PUSHES},             /* push %r11 */
    {{0xff, 0x35}, 2, true, PUSHES_TABLE},        /* push table+8(%rip) */
};

/* NULL for an instruction that no linker puts before a stub's last jump. */
static const struct instruction *read_instruction(struct jitscope_reader *code, int32_t *operand_out) {
    for (const struct instruction *known = instructions;
         known < instructions + JITSCOPE_COUNT_OF(instructions); known++) {
        if (jitscope_reader_left(code) < known->opcode_size ||
            memcmp(code->data + code->position, known->opcode, known->opcode_size) != 0)
            continue;
        code->position += known->opcode_size;
        *operand_out = known->has_operand ? (int32_t)jitscope_reader_u32(code) : 0;
        return code->failed ? NULL : known;
    }
    return NULL;
}

static bool read_start(struct jitscope_reader code, uint64_t start, struct jitscope_stub_start *start_out) {
    const struct instruction *instruction;
    int32_t operand;
    while ((instruction = read_instruction(&code, &operand)) && instruction->role == PASSES)
        continue;
    if (!instruction)
        return false;
    *start_out = (struct jitscope_stub_start){
        .most_size = instruction->role == LOADS_SLOT ? JITSCOPE_LARGEST_STUB : USUAL_STUB_SIZE,
        .has_slot = instruction->role == JUMPS_BY_SLOT || instruction->role == LOADS_SLOT,
        .slot = start + code.position + operand,
        .index = (uint32_t)operand};
    /* With branch tracking, the half of a stub that binds it lies apart from the half that jumps. */
    return start_out->has_slot || (instruction->role == PUSHES_INDEX && start % USUAL_STUB_SIZE == 0);
}

static int count_pushes(struct jitscope_reader code, uint64_t start, uint64_t address) {
    int pushed = 0;
    for (;;) {
        bool is_reached = start + code.position >= address;
        int32_t operand;
        const struct instruction *instruction = read_instruction(&code, &operand);
        /* The table's address goes on top of an index, which a stub pushed if this code has not. */
        if (instruction && instruction->role == PUSHES_TABLE && pushed == 0)
            pushed = 1;
        if (is_reached || !instruction)
            return is_reached ? pushed : -1;
        pushed += instruction->role >= PUSHES_INDEX;
    }
}

static const struct jitscope_stub_reader stubs = {.jump_slot = R_X86_64_JUMP_SLOT,
                                                  .global_data = R_X86_64_GLOB_DAT,
                                                  .indirect = R_X86_64_IRELATIVE,
                                                  .read_start = read_start,
                                                  .count_pushes = count_pushes};

/* ---- The rest ---- */

static const struct jitscope_relocation_kind relocations[] = {
    {R_X86_64_64, 8, false},  {R_X86_64_32, 4, false},   {R_X86_64_32S, 4, false},
    {R_X86_64_PC32, 4, true}, {R_X86_64_PLT32, 4, true}, {R_X86_64_PC64, 8, true},
};

static const uint8_t dwarf_registers[JITSCOPE_REGISTER_COUNT] = {
    [JITSCOPE_RAX] = 0,  [JITSCOPE_RDX] = 1,  [JITSCOPE_RCX] = 2,  [JITSCOPE_RBX] = 3,  [JITSCOPE_RSI] = 4,
    [JITSCOPE_RDI] = 5,  [JITSCOPE_RBP] = 6,  [JITSCOPE_RSP] = 7,  [JITSCOPE_R8] = 8,   [JITSCOPE_R9] = 9,
    [JITSCOPE_R10] = 10, [JITSCOPE_R11] = 11, [JITSCOPE_R12] = 12, [JITSCOPE_R13] = 13, [JITSCOPE_R14] = 14,
    [JITSCOPE_R15] = 15, [JITSCOPE_RIP] = 16,
};

const struct jitscope_elf_arch jitscope_elf_arch_x86_64 = {
    .machine = EM_X86_64,
#ifdef __x86_64__
    .is_native = true,
#endif
    .relocations = relocations,
    .relocation_count = JITSCOPE_COUNT_OF(relocations),
    .dwarf_registers = dwarf_registers,
    .register_count = JITSCOPE_COUNT_OF(dwarf_registers),
    .callee_saved = 1U << JITSCOPE_RBX | 1U << JITSCOPE_RBP | 1U << JITSCOPE_R12 | 1U << JITSCOPE_R13 |
                    1U << JITSCOPE_R14 | 1U << JITSCOPE_R15,
    .stubs = &stubs,
};
