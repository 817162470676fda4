#include "object/section_table.h"

void jitscope_section_table_begin(struct jitscope_buffer *file, uint16_t machine) {
    const Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_machine = machine,
        .e_version = EV_CURRENT,
        .e_ehsize = sizeof header};
    jitscope_buffer_bytes(file, &header, sizeof header);
}

struct jitscope_made_section jitscope_section_table_add(struct jitscope_buffer *file, const char *name,
                                                        const void *bytes, size_t size) {
    struct jitscope_made_section section = {name, {.sh_offset = file->size, .sh_size = size}};
    jitscope_buffer_bytes(file, bytes, size);
    return section;
}

void jitscope_section_table_end(struct jitscope_buffer *file, const struct jitscope_made_section *sections,
                                size_t count) {
    Elf64_Shdr names = {.sh_type = SHT_STRTAB, .sh_offset = file->size};
    jitscope_buffer_u8(file, 0);
    for (size_t i = 0; i < count; i++)
        jitscope_buffer_string(file, sections[i].name);
    names.sh_size = file->size - names.sh_offset;

    jitscope_buffer_align(file, _Alignof(Elf64_Shdr));
    size_t table_offset = file->size, name = 1;
    jitscope_buffer_zeros(file, sizeof(Elf64_Shdr));
    for (size_t i = 0; i < count; name += strlen(sections[i++].name) + 1) {
        Elf64_Shdr header = sections[i].header;
        header.sh_name = name;
        if (header.sh_type == SHT_NULL)
            header.sh_type = SHT_PROGBITS;
        jitscope_buffer_bytes(file, &header, sizeof header);
    }
    jitscope_buffer_bytes(file, &names, sizeof names);
    if (file->failed)
        return;
    Elf64_Ehdr *header = (Elf64_Ehdr *)file->data;
    header->e_shoff = table_offset;
    header->e_shentsize = sizeof(Elf64_Shdr);
    header->e_shstrndx = count + 1;
    header->e_shnum = count + 2;
}

bool jitscope_section_set_contents(Elf_Scn *section, void *bytes, size_t size) {
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(section, NULL);
    if (!data || !gelf_getshdr(section, &header))
        return false;
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    if (!gelf_update_shdr(section, &header))
        return false;
    data->d_buf = bytes;
    data->d_size = size;
    data->d_type = ELF_T_BYTE;
    return true;
}
