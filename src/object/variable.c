#include "object/variable.h"

#include "object/image_parts.h"

static bool find_in_table(Elf *elf, GElf_Word type, const char *name, uint64_t size, uint64_t *address_out) {
    GElf_Shdr header;
    Elf_Scn *section = jitscope_section_of_type(elf, type, &header);
    const Elf_Data *table = section ? elf_getdata(section, NULL) : NULL;
    if (!table || !table->d_buf || table->d_type != ELF_T_SYM)
        return false;
    /* Few symbols have the right size, so most of the table of names is never read from the disk. */
    for (size_t i = 0; i < table->d_size / sizeof(Elf64_Sym); i++) {
        Elf64_Sym symbol;
        memcpy(&symbol, (const Elf64_Sym *)table->d_buf + i, sizeof symbol);
        if (symbol.st_size != size || ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT ||
            symbol.st_shndx == SHN_UNDEF)
            continue;
        const char *its_name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (its_name && strcmp(its_name, name) == 0) {
            *address_out = symbol.st_value;
            return true;
        }
    }
    return false;
}

bool jitscope_elf_find_variable(struct jitscope_elf *image, const char *name, uint64_t size,
                                struct jitscope_variable *variable_out) {
    const struct jitscope_layout *layout = &image->layout;
    uint64_t address;
    if (layout->header.e_ident[EI_CLASS] != ELFCLASS64 || layout->areas.count == 0 ||
        (!find_in_table(layout->elf, SHT_DYNSYM, name, size, &address) &&
         !find_in_table(layout->elf, SHT_SYMTAB, name, size, &address)))
        return false;
    const struct jitscope_code_area *code = &layout->areas.items[0];
    *variable_out = (struct jitscope_variable){code->file_offset, address - code->span.start};
    return true;
}
