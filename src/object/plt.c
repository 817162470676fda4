#include "object/plt.h"

#include <errno.h>

#include "base/reader.h"
#include "base/text.h"

/* Linkers' sh_entsize cannot be trusted, so stubs are found by their code. Each starts on a cell. */
enum { CELL = 8, USUAL_SIZE = 16, LARGEST_SIZE = 32 };

struct jitscope_plt_section {
    struct jitscope_interval span;
    const char *name;
};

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

static int add_section(struct jitscope_plt *plt, struct jitscope_interval span, const char *name) {
    struct jitscope_plt_section *section = JITSCOPE_ARRAY_PUSH(&plt->sections);
    if (section)
        *section = (struct jitscope_plt_section){span, name};
    return section ? 0 : -ENOMEM;
}

int jitscope_plt_load(struct jitscope_plt *plt, const struct jitscope_layout *layout) {
    int result = 0;
    plt->layout = layout;
    plt->sections.count = 0;
    for (Elf_Scn *section = NULL; result == 0 && (section = elf_nextscn(layout->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            continue;
        const char *name = jitscope_section_name(layout->elf, &header);
        struct jitscope_interval span = {header.sh_addr, header.sh_size};
        if ((jitscope_text_starts_with(name, ".plt") || strcmp(name, ".iplt") == 0) &&
            jitscope_layout_area(layout, span))
            result = add_section(plt, span, name);
    }
    JITSCOPE_ARRAY_SORT(&plt->sections, jitscope_interval_compare);
    return result;
}

void jitscope_plt_free(struct jitscope_plt *plt) {
    free(plt->sections.items);
    jitscope_table_free(&plt->slots);
}

static void load_slots(struct jitscope_plt *plt) {
    plt->has_slots = true;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(plt->layout->elf, section));) {
        GElf_Shdr header;
        GElf_Rela relocation;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA || !(header.sh_flags & SHF_ALLOC))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
            uint32_t type = GELF_R_TYPE(relocation.r_info);
            /* Without memory for a slot, its stub has only its section's name. */
            if (type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_IRELATIVE)
                jitscope_table_put(&plt->slots, relocation.r_offset,
                                   jitscope_table_pair(elf_ndxscn(section), i));
        }
    }
}

static bool read_target(Elf *elf, Elf_Scn *section, uint32_t index, struct jitscope_stub *stub) {
    GElf_Shdr header;
    GElf_Rela relocation;
    if (index > INT32_MAX || !gelf_getshdr(section, &header) ||
        !gelf_getrela(elf_getdata(section, NULL), (int)index, &relocation))
        return false;
    struct jitscope_symbol_table table;
    GElf_Sym symbol;
    if (GELF_R_TYPE(relocation.r_info) == R_X86_64_IRELATIVE)
        stub->resolver = relocation.r_addend;
    else if (jitscope_symbol_table_open(elf, elf_getscn(elf, header.sh_link), &table) &&
             jitscope_symbol_table_read(&table, GELF_R_SYM(relocation.r_info), &symbol) && symbol.st_name)
        stub->symbol = elf_strptr(elf, table.names, symbol.st_name);
    return true;
}

static bool read_slot_target(struct jitscope_plt *plt, uint64_t slot, struct jitscope_stub *stub) {
    if (!plt->has_slots)
        load_slots(plt);
    Elf *elf = plt->layout->elf;
    uint64_t place = jitscope_table_get(&plt->slots, slot);
    return place && read_target(elf, elf_getscn(elf, place >> 32), (uint32_t)place, stub);
}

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

static struct jitscope_reader code_from(const struct jitscope_plt *plt, struct jitscope_interval bounds,
                                        uint64_t start) {
    struct jitscope_interval span = {start,
                                     JITSCOPE_MIN(jitscope_interval_end(bounds) - start, LARGEST_SIZE)};
    const uint8_t *bytes = jitscope_layout_code(plt->layout, span);
    return jitscope_reader_over(bytes, bytes ? span.size : 0);
}

/* Fails unless a stub starts here. Its size is the most that it can have. */
static bool read_stub(struct jitscope_plt *plt, struct jitscope_interval bounds, uint64_t start,
                      struct jitscope_stub *stub) {
    struct jitscope_reader code = code_from(plt, bounds, start);
    const struct instruction *instruction;
    int32_t operand;
    while ((instruction = read_instruction(&code, &operand)) && instruction->role == PASSES)
        continue;
    if (!instruction)
        return false;
    size_t size = instruction->role == LOADS_SLOT ? LARGEST_SIZE : USUAL_SIZE;
    stub->span = (struct jitscope_interval){start, JITSCOPE_MIN(size, code.size)};
    if (instruction->role == JUMPS_BY_SLOT || instruction->role == LOADS_SLOT)
        return read_slot_target(plt, start + code.position + operand, stub);
    /* With branch tracking, the half of a stub that binds it lies apart from the half that jumps. */
    GElf_Shdr header;
    Elf *elf = plt->layout->elf;
    return instruction->role == PUSHES_INDEX && stub->section && start % USUAL_SIZE == 0 &&
           read_target(elf, jitscope_section_named(elf, ".rela.plt", &header), (uint32_t)operand, stub);
}

/* How many words the code from `start` has pushed by `address`, or -1. */
static int count_pushes(const struct jitscope_plt *plt, struct jitscope_interval bounds, uint64_t start,
                        uint64_t address) {
    struct jitscope_reader code = code_from(plt, bounds, start);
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

static bool find_stub(struct jitscope_plt *plt, struct jitscope_interval bounds, uint64_t address,
                      struct jitscope_stub *stub) {
    uint64_t start = address - address % CELL;
    while (!jitscope_interval_holds(bounds, start) || !read_stub(plt, bounds, start, stub))
        if (address - (start -= CELL) >= LARGEST_SIZE)
            return false;
    struct jitscope_stub next = {.section = stub->section};
    for (uint64_t size = CELL; size < stub->span.size; size += CELL)
        if (read_stub(plt, bounds, start + size, &next))
            stub->span.size = size;
    return jitscope_interval_holds(stub->span, address);
}

bool jitscope_plt_find(struct jitscope_plt *plt, uint64_t address, struct jitscope_stub *stub_out) {
    const struct jitscope_layout *layout = plt->layout;
    const struct jitscope_plt_section *section = JITSCOPE_INTERVALS_FIND(&plt->sections, address);
    /* Without its own section headers, an image may have its stubs anywhere. */
    const struct jitscope_code_area *area =
        layout->has_made_sections ? jitscope_layout_area(layout, (struct jitscope_interval){address, 1})
                                  : NULL;
    if (!section && !area)
        return false;
    struct jitscope_interval bounds = section ? section->span : area->span;
    *stub_out = (struct jitscope_stub){.section = section ? section->name : NULL};
    bool is_x86_64 = layout->header.e_machine == EM_X86_64;
    if (is_x86_64 && find_stub(plt, bounds, address, stub_out)) {
        stub_out->pushed_words = count_pushes(plt, bounds, stub_out->span.start, address);
        return true;
    }
    if (!section)
        return false;
    uint64_t start = JITSCOPE_MAX(address - address % CELL, bounds.start);
    *stub_out = (struct jitscope_stub){
        .span = {start, JITSCOPE_MIN(CELL - start % CELL, jitscope_interval_end(bounds) - start)},
        .section = section->name,
        .pushed_words = is_x86_64 ? count_pushes(plt, bounds, bounds.start, address) : -1};
    return true;
}
