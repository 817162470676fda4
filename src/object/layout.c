#include "object/layout.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"

static int add_area(struct jitscope_layout *layout, struct jitscope_interval span, uint64_t file_offset,
                    bool in_file) {
    if (span.size == 0 || jitscope_interval_end(span) < span.start)
        return 0;
    struct jitscope_code_area *area = JITSCOPE_ARRAY_PUSH(&layout->areas);
    if (!area)
        return -ENOMEM;
    in_file = in_file && file_offset <= layout->size && span.size <= layout->size - file_offset;
    *area = (struct jitscope_code_area){span, file_offset, in_file};
    return 0;
}

static int add_segments(struct jitscope_layout *layout) {
    int result = 0;
    GElf_Phdr segment;
    layout->base = UINT64_MAX;
    for (int i = 0; result == 0 && gelf_getphdr(layout->elf, i, &segment); i++) {
        struct jitscope_interval span = {segment.p_vaddr, segment.p_filesz};
        layout->has_interpreter |= segment.p_type == PT_INTERP;
        if (segment.p_type == PT_LOAD)
            layout->base = JITSCOPE_MIN(layout->base, segment.p_vaddr - segment.p_offset);
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
            result = add_area(layout, span, segment.p_offset, true);
    }
    return result;
}

static int add_sections(struct jitscope_layout *layout) {
    int result = 0;
    for (Elf_Scn *section = NULL; result == 0 && (section = elf_nextscn(layout->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR) || header.sh_addr == 0)
            continue;
        struct jitscope_interval span = {header.sh_addr, header.sh_size};
        result = add_area(layout, span, header.sh_offset, header.sh_type != SHT_NOBITS);
    }
    return result;
}

int jitscope_layout_init(struct jitscope_layout *layout, Elf *elf, enum jitscope_layout_basis basis) {
    *layout = (struct jitscope_layout){.elf = elf, .basis = basis};
    if (!elf && errno == ENOMEM)
        return -ENOMEM;
    if (elf_kind(elf) != ELF_K_ELF || !gelf_getehdr(elf, &layout->header))
        return -ENOEXEC;
    layout->bytes = (const uint8_t *)elf_rawfile(elf, &layout->size);
    int result = basis == JITSCOPE_LAYOUT_BY_SEGMENTS ? add_segments(layout) : add_sections(layout);
    JITSCOPE_ARRAY_SORT(&layout->areas, jitscope_interval_compare);
    return result;
}

void jitscope_layout_deinit(struct jitscope_layout *layout) {
    elf_end(layout->elf);
    free(layout->areas.items);
}

const struct jitscope_code_area *jitscope_layout_area(const struct jitscope_layout *layout,
                                                      struct jitscope_interval span) {
    const struct jitscope_code_area *area = JITSCOPE_INTERVALS_FIND(&layout->areas, span.start);
    return area && span.size <= jitscope_interval_end(area->span) - span.start ? area : NULL;
}

const uint8_t *jitscope_layout_code(const struct jitscope_layout *layout, struct jitscope_interval span) {
    const struct jitscope_code_area *area = jitscope_layout_area(layout, span);
    if (!area || !area->in_file)
        return NULL;
    return layout->bytes + area->file_offset + (span.start - area->span.start);
}

const char *jitscope_section_name(Elf *elf, const GElf_Shdr *header) {
    size_t names;
    const char *name = elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, header->sh_name) : NULL;
    return name ? name : "";
}

Elf_Scn *jitscope_section_named(Elf *elf, const char *name, GElf_Shdr *header_out) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header_out) && header_out->sh_type != SHT_NOBITS &&
            strcmp(jitscope_section_name(elf, header_out), name) == 0)
            return section;
    return NULL;
}

Elf_Scn *jitscope_section_of_type(Elf *elf, GElf_Word type, GElf_Shdr *header_out) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header_out) && header_out->sh_type == type)
            return section;
    return NULL;
}

bool jitscope_section_is_dwarf(Elf *elf, Elf_Scn *section, const char *name) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
        return false;
    const char *whole = jitscope_section_name(elf, &header);
    return (jitscope_text_starts_with(whole, ".debug_") || jitscope_text_starts_with(whole, ".zdebug_")) &&
           strcmp(strchr(whole, '_') + 1, name) == 0;
}

Elf_Scn *jitscope_section_of_dwarf(Elf *elf, const char *name) {
    Elf_Scn *section = NULL;
    while ((section = elf_nextscn(elf, section)) && !jitscope_section_is_dwarf(elf, section, name))
        continue;
    return section;
}
