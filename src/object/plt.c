#include "object/plt.h"

#include "base/reader.h"
#include "base/text.h"

enum { USUAL_STUB_SIZE = 16 };

static const uint8_t end_branch[] = {0xf3, 0x0f, 0x1e, 0xfa};
static const uint8_t jump_through_slot[] = {0xff, 0x25};
static const uint8_t bounds_prefix[] = {0xf2};

static bool find_stub(Elf *elf, uint64_t address, struct jitscope_interval *stub_out) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || address - header.sh_addr >= header.sh_size)
            continue;
        const char *name = jitscope_section_name(elf, &header);
        if (!jitscope_text_starts_with(name, ".plt") && strcmp(name, ".iplt") != 0)
            continue;
        uint64_t size = header.sh_entsize ? header.sh_entsize : USUAL_STUB_SIZE;
        *stub_out = (struct jitscope_interval){address - (address - header.sh_addr) % size, size};
        return true;
    }
    return false;
}

static bool skip(struct jitscope_reader *code, const uint8_t *bytes, size_t size) {
    if (jitscope_reader_left(code) < size || memcmp(code->data + code->position, bytes, size) != 0)
        return false;
    code->position += size;
    return true;
}

/* The address of the table slot that a stub jumps through, or 0. */
static uint64_t slot_of(const struct jitscope_layout *layout, struct jitscope_interval stub) {
    const uint8_t *bytes = jitscope_layout_code(layout, stub);
    struct jitscope_reader code = jitscope_reader_over(bytes, bytes ? stub.size : 0);
    skip(&code, end_branch, sizeof end_branch);
    skip(&code, bounds_prefix, sizeof bounds_prefix);
    if (!skip(&code, jump_through_slot, sizeof jump_through_slot))
        return 0;
    int32_t distance = (int32_t)jitscope_reader_u32(&code);
    return code.failed ? 0 : stub.start + code.position + distance;
}

static const char *relocation_target(Elf *elf, const GElf_Shdr *header, const GElf_Rela *relocation,
                                     const struct jitscope_symbols *symbols) {
    if (GELF_R_TYPE(relocation->r_info) == R_X86_64_IRELATIVE) {
        const struct jitscope_symbol *chooser = jitscope_symbols_at(symbols, relocation->r_addend);
        return chooser ? jitscope_symbols_name(symbols, chooser) : NULL;
    }
    struct jitscope_symbol_table table;
    GElf_Sym symbol;
    if (!jitscope_symbol_table_open(elf, elf_getscn(elf, header->sh_link), &table) ||
        !jitscope_symbol_table_read(&table, GELF_R_SYM(relocation->r_info), &symbol) || symbol.st_name == 0)
        return NULL;
    return elf_strptr(elf, table.names, symbol.st_name);
}

static const char *slot_target(Elf *elf, const char *section_name, uint64_t slot,
                               const struct jitscope_symbols *symbols) {
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(jitscope_section_named(elf, section_name, &header), NULL);
    /* Backwards, because the many relocations that have no symbol come first. */
    for (size_t i = data ? data->d_size / sizeof(Elf64_Rela) : 0; i-- > 0;) {
        GElf_Rela relocation;
        if (gelf_getrela(data, (int)i, &relocation) && relocation.r_offset == slot)
            return relocation_target(elf, &header, &relocation, symbols);
    }
    return NULL;
}

const char *jitscope_plt_target(const struct jitscope_layout *layout, const struct jitscope_symbols *symbols,
                                uint64_t address, struct jitscope_interval *stub_out) {
    if (layout->header.e_machine != EM_X86_64 || !find_stub(layout->elf, address, stub_out))
        return NULL;
    uint64_t slot = slot_of(layout, *stub_out);
    if (slot == 0)
        return NULL;
    const char *target = slot_target(layout->elf, ".rela.plt", slot, symbols);
    return target ? target : slot_target(layout->elf, ".rela.dyn", slot, symbols);
}
