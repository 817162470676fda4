#include "object/named_places.h"

#include "base/table.h"
#include "object/image_parts.h"

static uint32_t hash_of(const char *name) {
    return (uint32_t)jitscope_hash_text(name);
}

/* NULL for a symbol that has no address in the image. */
static const char *read_symbol(Elf *elf, const struct jitscope_symbol_index *index, size_t number,
                               GElf_Sym *symbol_out) {
    if (!gelf_getsym(index->table, (int)number, symbol_out) || symbol_out->st_shndx == SHN_UNDEF ||
        symbol_out->st_shndx == SHN_ABS || GELF_ST_TYPE(symbol_out->st_info) == STT_TLS)
        return NULL;
    return elf_strptr(elf, index->strings_section, symbol_out->st_name);
}

/* The slot with this name, or else the free one for it. */
static struct jitscope_hash_slot *find_slot(Elf *elf, const struct jitscope_symbol_index *index,
                                            const char *name, uint32_t hash, GElf_Sym *symbol_out) {
    struct jitscope_hash_slot *slot = jitscope_hash_index_first(&index->numbers, hash);
    for (; slot->number; slot = jitscope_hash_index_next(&index->numbers, slot)) {
        const char *known = read_symbol(elf, index, slot->number, symbol_out);
        if (known && strcmp(known, name) == 0)
            break;
    }
    return slot;
}

static void fill(Elf *elf, struct jitscope_symbol_index *index, GElf_Word type) {
    GElf_Shdr header;
    index->is_filled = true;
    index->table = elf_getdata(jitscope_section_of_type(elf, type, &header), NULL);
    if (!index->table)
        return;
    index->strings_section = header.sh_link;
    size_t count = index->table->d_size / gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT);
    for (size_t number = 1; number < count && jitscope_hash_index_make_room(&index->numbers) == 0; number++) {
        GElf_Sym symbol;
        const char *name = read_symbol(elf, index, number, &symbol);
        if (!name || !*name)
            continue;
        uint32_t hash = hash_of(name);
        /* Global symbols come last, and so win. */
        jitscope_hash_index_fill(&index->numbers, find_slot(elf, index, name, hash, &symbol), hash,
                                 (uint32_t)number);
    }
}

static bool find(struct jitscope_elf *image, struct jitscope_symbol_index *index, GElf_Word type,
                 const char *name, struct jitscope_interval *span_out) {
    if (jitscope_elf_has_changed(image))
        return false;
    if (!index->is_filled)
        fill(image->layout.elf, index, type);
    GElf_Sym symbol = {0};
    if (index->numbers.count == 0 ||
        !find_slot(image->layout.elf, index, name, hash_of(name), &symbol)->number)
        return false;
    *span_out = (struct jitscope_interval){symbol.st_value, symbol.st_size};
    return true;
}

bool jitscope_elf_find_export(struct jitscope_elf *image, const char *name,
                              struct jitscope_interval *span_out) {
    return find(image, &image->exported_names, SHT_DYNSYM, name, span_out);
}

bool jitscope_elf_find_symbol(struct jitscope_elf *image, const char *name,
                              struct jitscope_interval *span_out) {
    return jitscope_elf_find_export(image, name, span_out) ||
           find(image, &image->all_names, SHT_SYMTAB, name, span_out);
}

void jitscope_elf_forget_names(struct jitscope_elf *image) {
    jitscope_hash_index_free(&image->exported_names.numbers);
    jitscope_hash_index_free(&image->all_names.numbers);
    image->exported_names = image->all_names = (struct jitscope_symbol_index){0};
}

bool jitscope_elf_find_section(struct jitscope_elf *image, const char *name,
                               struct jitscope_interval *span_out) {
    GElf_Shdr header;
    Elf *elf = image->layout.elf;
    if (jitscope_elf_has_changed(image))
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_ALLOC &&
            strcmp(jitscope_section_name(elf, &header), name) == 0) {
            *span_out = (struct jitscope_interval){header.sh_addr, header.sh_size};
            return true;
        }
    }
    return false;
}

bool jitscope_elf_bias_of_mapping(const struct jitscope_elf *image, struct jitscope_interval mapping,
                                  uint64_t file_offset, uint64_t *bias_out) {
    for (size_t i = 0; i < image->layout.areas.count; i++) {
        const struct jitscope_code_area *area = &image->layout.areas.items[i];
        if (file_offset < area->file_offset + area->span.size &&
            area->file_offset < file_offset + mapping.size) {
            *bias_out = (mapping.start - file_offset) - (area->span.start - area->file_offset);
            return true;
        }
    }
    return false;
}

const void *jitscope_elf_header(const struct jitscope_elf *image, struct jitscope_interval *span_out) {
    *span_out = (struct jitscope_interval){image->layout.base, sizeof image->layout.header};
    return &image->layout.header;
}
