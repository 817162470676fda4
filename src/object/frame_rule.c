#include "object/frame_rule.h"

#include <errno.h>

#include <dwarf.h>

#include "object/image_parts.h"
#include "object/section_table.h"

enum { MAX_TERMS = 8, NO_BASE = UINT8_MAX, WORD_BITS = 64 };

/* A frame value while it is being worked out. A constant has no base. */
struct term {
    uint64_t offset;
    uint64_t addend;
    unsigned base;
    bool loaded;
};

struct evaluation {
    const struct jitscope_elf_arch *arch;
    struct term stack[MAX_TERMS];
    size_t depth;
    uint64_t address;
};

static bool push(struct evaluation *state, uint64_t base, uint64_t offset) {
    if (state->depth == MAX_TERMS)
        return false;
    /* The rule is for one instruction, so its address is a constant. PLT stubs compute with it. */
    if (base == JITSCOPE_REGISTER_IP)
        state->stack[state->depth++] = (struct term){.base = NO_BASE, .offset = state->address + offset};
    else
        state->stack[state->depth++] = (struct term){.base = base, .offset = offset};
    return true;
}

static bool push_register(struct evaluation *state, uint64_t dwarf_number, uint64_t offset) {
    for (size_t number = 0; number < state->arch->register_count; number++)
        if (state->arch->dwarf_registers[number] == dwarf_number)
            return push(state, number, offset);
    return false;
}

static void add(struct term *term, uint64_t amount) {
    *(term->loaded ? &term->addend : &term->offset) += amount;
}

static bool load(struct term *term) {
    if (term->loaded || term->base == NO_BASE)
        return false;
    term->loaded = true;
    return true;
}

static bool combine(struct term *left, uint8_t operation, uint64_t right) {
    if (operation == DW_OP_plus || operation == DW_OP_minus) {
        add(left, operation == DW_OP_plus ? right : -right);
        return true;
    }
    if (left->base != NO_BASE)
        return false;
    if (operation == DW_OP_and)
        left->offset &= right;
    else if (operation == DW_OP_ge)
        left->offset = (int64_t)left->offset >= (int64_t)right;
    else if (operation == DW_OP_shl && right < WORD_BITS)
        left->offset <<= right;
    else
        return false;
    return true;
}

static bool perform(struct evaluation *state, const Dwarf_Op *operation) {
    uint8_t atom = operation->atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
        return push(state, NO_BASE, atom - DW_OP_lit0);
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
        return push(state, NO_BASE, operation->number);
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return push_register(state, atom - DW_OP_breg0, operation->number);
    if (atom == DW_OP_bregx)
        return push_register(state, operation->number, operation->number2);
    if (atom == DW_OP_regx)
        return push_register(state, operation->number, 0);
    if (atom == DW_OP_call_frame_cfa)
        return push(state, JITSCOPE_CFA, 0);

    if (state->depth == 0)
        return false;
    struct term *top = &state->stack[state->depth - 1];
    if (atom == DW_OP_deref)
        return load(top);
    if (atom == DW_OP_plus_uconst)
        add(top, operation->number);
    if (atom == DW_OP_plus_uconst || atom == DW_OP_stack_value)
        return true;
    if (state->depth-- < 2 || top->base != NO_BASE)
        return false;
    return combine(top - 1, atom, top->offset);
}

/* A location gives the address at which the value is saved, unless its last operation says otherwise. */
static bool evaluate(const struct jitscope_elf_arch *arch, const Dwarf_Op *operations, size_t count,
                     uint64_t address, bool is_location, struct jitscope_frame_value *value_out) {
    struct evaluation state = {.arch = arch, .address = address};
    for (size_t i = 0; i < count; i++)
        if (!perform(&state, &operations[i]))
            return false;
    if (state.depth == 0)
        return false;
    struct term *result = &state.stack[state.depth - 1];
    uint8_t last = operations[count - 1].atom;
    if (is_location && last != DW_OP_stack_value && last != DW_OP_regx && !load(result))
        return false;
    if (result->base == NO_BASE || (int64_t)result->offset != (int32_t)result->offset ||
        (int64_t)result->addend != (int16_t)result->addend)
        return false;
    *value_out = (struct jitscope_frame_value){(int32_t)result->offset, (int16_t)result->addend, result->base,
                                               result->loaded};
    return true;
}

static int read_rule(const struct jitscope_elf_arch *arch, Dwarf_Frame *frame, uint64_t address,
                     struct jitscope_frame_rule *rule) {
    Dwarf_Op scratch[3], *operations;
    size_t count;
    bool is_signal;
    *rule = (struct jitscope_frame_rule){0};
    if (dwarf_frame_info(frame, NULL, NULL, &is_signal) != arch->dwarf_registers[JITSCOPE_REGISTER_IP] ||
        dwarf_frame_cfa(frame, &operations, &count) != 0 ||
        !evaluate(arch, operations, count, address, false, &rule->cfa) || rule->cfa.base == JITSCOPE_CFA)
        return -EINVAL;
    rule->is_signal = is_signal;

    for (size_t number = 0; number < arch->register_count; number++) {
        bool readable =
            dwarf_frame_register(frame, arch->dwarf_registers[number], scratch, &operations, &count) == 0;
        if (readable && count > 0 && evaluate(arch, operations, count, address, true, &rule->values[number]))
            rule->restored |= 1U << number;
        else if (readable && count == 0 && number != JITSCOPE_REGISTER_IP)
            rule->kept |= 1U << number & arch->callee_saved;
        /* Only a return address that is said to be undefined marks a thread's first frame. */
        else if (number == JITSCOPE_REGISTER_IP && !(readable && count == 0 && operations))
            return -EINVAL;
    }
    return 0;
}

static int find_rule(const struct jitscope_elf_arch *arch, Dwarf_CFI *rules, uint64_t address,
                     struct jitscope_frame_rule *rule_out) {
    Dwarf_Frame *frame;
    if (dwarf_cfi_addrframe(rules, address, &frame) != 0)
        return -ENOENT;
    int result = read_rule(arch, frame, address, rule_out);
    free(frame);
    return result;
}

/* Where Go, and C built with -fno-asynchronous-unwind-tables -g, keep their rules. */
static int find_rule_in_debug_frame(const struct jitscope_elf_arch *arch, struct jitscope_elf *image,
                                    uint64_t address, struct jitscope_frame_rule *rule_out) {
    if (image->shuns_debug_data || jitscope_elf_need(image, JITSCOPE_ELF_DEBUG_FILE) < 0 ||
        !(jitscope_section_of_dwarf(image->layout.elf, "frame") ||
          jitscope_section_of_dwarf(image->debug_file.elf, "frame")) ||
        jitscope_elf_need(image, JITSCOPE_ELF_UNITS) < 0)
        return -ENOENT;
    return find_rule(arch, dwarf_getcfi(image->units.dwarf), address, rule_out);
}

/* lld and mold write no unwind data for their stubs, and the others' is wrong for some. */
static bool find_rule_of_stub(const struct jitscope_elf_arch *arch, struct jitscope_elf *image,
                              uint64_t address, struct jitscope_frame_rule *rule_out) {
    enum { WORD = sizeof(uint64_t) };
    struct jitscope_stub stub;
    if (!jitscope_plt_find(&image->plt, address, &stub) || stub.pushed_words < 0)
        return false;
    *rule_out = (struct jitscope_frame_rule){
        .cfa = {.base = JITSCOPE_REGISTER_SP, .offset = (stub.pushed_words + 1) * WORD},
        .values = {[JITSCOPE_REGISTER_IP] = {.base = JITSCOPE_CFA, .offset = -WORD, .loaded = true}},
        .restored = 1U << JITSCOPE_REGISTER_IP,
        .kept = arch->callee_saved};
    return true;
}

int jitscope_frame_rule_in_image(struct jitscope_elf *image, uint64_t address,
                                 struct jitscope_frame_rule *rule_out) {
    const struct jitscope_elf_arch *arch = jitscope_elf_arch_find(image->layout.header.e_machine);
    if (!arch->dwarf_registers || jitscope_elf_need(image, JITSCOPE_ELF_FRAME_ENTRIES) < 0)
        return -ENOENT;
    address -= image->bias;
    if (find_rule_of_stub(arch, image, address, rule_out))
        return 0;
    if (!image->frame_rules && image->frame_entries.section.size > 0)
        image->frame_rules = dwarf_getcfi_elf(image->layout.elf);
    int result = find_rule(arch, image->frame_rules, address, rule_out);
    return result == -ENOENT ? find_rule_in_debug_frame(arch, image, address, rule_out) : result;
}

bool jitscope_frame_rule_find_extent(struct jitscope_elf *image, uint64_t address,
                                     struct jitscope_range *extent_out) {
    struct jitscope_interval span;
    if (jitscope_elf_need(image, JITSCOPE_ELF_FRAME_ENTRIES) < 0 ||
        !jitscope_frame_entries_find(&image->frame_entries, address - image->bias, &span))
        return false;
    *extent_out = (struct jitscope_range){.address = span.start + image->bias, .size = span.size};
    return true;
}

int jitscope_frame_rule_in_data(uint16_t machine, const void *data, size_t size, uint64_t data_address,
                                uint64_t address, struct jitscope_frame_rule *rule_out) {
    const struct jitscope_elf_arch *arch = jitscope_elf_arch_find(machine);
    if (!arch->dwarf_registers)
        return -ENOENT;
    struct jitscope_buffer file = {0};
    jitscope_section_table_begin(&file, machine);
    struct jitscope_made_section section = jitscope_section_table_add(&file, ".eh_frame", data, size);
    section.header.sh_addr = data_address;
    jitscope_section_table_end(&file, &section, 1);

    struct jitscope_elf *image;
    int result = -ENOENT;
    if (!file.failed && jitscope_elf_open_memory(file.data, file.size, NULL, &image) == 0) {
        image->frame_rules = dwarf_getcfi_elf(image->layout.elf);
        result = find_rule(arch, image->frame_rules, address, rule_out);
        jitscope_elf_close(image);
    }
    jitscope_buffer_free(&file);
    return result;
}
