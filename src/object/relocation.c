#include "object/relocation.h"

#include <string.h>

#include "base/text.h"
#include "object/arch/arch.h"
#include "object/symbols.h"

static void set_address(uint8_t *bytes, uint64_t table_offset, size_t index, uint64_t address) {
    memcpy(bytes + table_offset + index * sizeof(Elf64_Shdr) + offsetof(Elf64_Shdr, sh_addr), &address,
           sizeof address);
}

void jitscope_relocation_place(void *bytes, const struct jitscope_placement *placement) {
    Elf64_Ehdr header;
    memcpy(&header, bytes, sizeof header);
    for (size_t i = 1; i < placement->header_count; i++)
        set_address(bytes, header.e_shoff, i, 0);

    uint64_t code_address = 0;
    for (size_t i = 0; i < placement->sections.count; i++) {
        const struct jitscope_image_section *section = &placement->sections.items[i];
        set_address(bytes, header.e_shoff, section->index, section->address);
        if (jitscope_placement_is_code(section))
            code_address = section->address;
    }
    /* Unwind data that was not loaded must still be near enough to the code for its 32-bit distances. */
    if (placement->unloaded_eh_frame)
        set_address(bytes, header.e_shoff, placement->unloaded_eh_frame, code_address);
}

static const struct jitscope_relocation_kind *kind_of(const struct jitscope_elf_arch *arch,
                                                      const GElf_Rela *relocation) {
    for (size_t i = 0; i < arch->relocation_count; i++)
        if (arch->relocations[i].type == GELF_R_TYPE(relocation->r_info))
            return &arch->relocations[i];
    return NULL;
}

static bool relocate_section(const struct jitscope_layout *layout, Elf_Scn *list,
                             const GElf_Shdr *list_header, Elf_Scn *target) {
    GElf_Shdr header;
    if (!gelf_getshdr(target, &header) ||
        ((header.sh_flags & SHF_COMPRESSED) && elf_compress(target, 0, 0) < 0))
        return false;
    struct jitscope_symbol_table symbols;
    Elf_Data *entries = elf_getdata(list, NULL), *data = elf_getdata(target, NULL);
    if (!data || !data->d_buf ||
        !jitscope_symbol_table_open(layout->elf, elf_getscn(layout->elf, list_header->sh_link), &symbols))
        return false;

    const struct jitscope_elf_arch *arch = jitscope_elf_arch_find(layout->header.e_machine);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(entries, i, &relocation); i++) {
        /* The other kinds locate thread-local variables, which no reader of ours looks at. */
        const struct jitscope_relocation_kind *kind = kind_of(arch, &relocation);
        if (!kind)
            continue;
        GElf_Sym symbol;
        if (relocation.r_offset > data->d_size || kind->size > data->d_size - relocation.r_offset ||
            !jitscope_symbol_table_read(&symbols, GELF_R_SYM(relocation.r_info), &symbol))
            return false;
        uint64_t value = symbol.st_value + relocation.r_addend;
        if (kind->pc_relative)
            value -= header.sh_addr + relocation.r_offset;
        memcpy((uint8_t *)data->d_buf + relocation.r_offset, &value, kind->size);
    }
    return true;
}

static bool overlaps(uint64_t offset, uint64_t size, const GElf_Shdr *header) {
    return offset < header->sh_offset + header->sh_size && header->sh_offset < offset + size;
}

/* libelf reads headers where they lie, so a section that covers them must not be written to. */
static bool covers_headers(const struct jitscope_layout *layout, const GElf_Shdr *header) {
    size_t count;
    return elf_getshdrnum(layout->elf, &count) != 0 || overlaps(0, sizeof(Elf64_Ehdr), header) ||
           overlaps(layout->header.e_shoff, count * sizeof(Elf64_Shdr), header);
}

bool jitscope_relocation_apply(const struct jitscope_layout *layout, const char *prefix) {
    if (layout->header.e_type != ET_REL || layout->areas.count == 0)
        return true;
    for (Elf_Scn *list = NULL; (list = elf_nextscn(layout->elf, list));) {
        GElf_Shdr list_header, header;
        if (!gelf_getshdr(list, &list_header) || list_header.sh_type != SHT_RELA)
            continue;
        Elf_Scn *target = elf_getscn(layout->elf, list_header.sh_info);
        if (!gelf_getshdr(target, &header))
            continue;
        const char *name = jitscope_section_name(layout->elf, &header);
        if (jitscope_text_starts_with(name, prefix) &&
            (covers_headers(layout, &header) || !relocate_section(layout, list, &list_header, target)))
            return false;
    }
    return true;
}
