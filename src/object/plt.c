#include "object/plt.h"

#include <errno.h>

#include "base/reader.h"
#include "base/text.h"

enum { CELL = JITSCOPE_STUB_ALIGNMENT };

struct jitscope_plt_section {
    struct jitscope_interval span;
    const char *name;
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
    plt->stubs = jitscope_elf_arch_find(layout->header.e_machine)->stubs;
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
            if (type == plt->stubs->jump_slot || type == plt->stubs->global_data ||
                type == plt->stubs->indirect)
                jitscope_table_put(&plt->slots, relocation.r_offset,
                                   jitscope_table_pair(elf_ndxscn(section), i));
        }
    }
}

static bool read_target(const struct jitscope_plt *plt, Elf_Scn *section, uint32_t index,
                        struct jitscope_stub *stub) {
    Elf *elf = plt->layout->elf;
    GElf_Shdr header;
    GElf_Rela relocation;
    if (index > INT32_MAX || !gelf_getshdr(section, &header) ||
        !gelf_getrela(elf_getdata(section, NULL), (int)index, &relocation))
        return false;
    struct jitscope_symbol_table table;
    GElf_Sym symbol;
    if (GELF_R_TYPE(relocation.r_info) == plt->stubs->indirect)
        stub->resolver = relocation.r_addend;
    else if (jitscope_symbol_table_open(elf, elf_getscn(elf, header.sh_link), &table) &&
             jitscope_symbol_table_read(&table, GELF_R_SYM(relocation.r_info), &symbol) && symbol.st_name)
        stub->symbol = elf_strptr(elf, table.names, symbol.st_name);
    return true;
}

static bool read_slot_target(struct jitscope_plt *plt, uint64_t slot, struct jitscope_stub *stub) {
    if (!plt->has_slots)
        load_slots(plt);
    uint64_t place = jitscope_table_get(&plt->slots, slot);
    return place && read_target(plt, elf_getscn(plt->layout->elf, place >> 32), (uint32_t)place, stub);
}

static struct jitscope_reader code_from(const struct jitscope_plt *plt, struct jitscope_interval bounds,
                                        uint64_t start) {
    struct jitscope_interval span = {
        start, JITSCOPE_MIN(jitscope_interval_end(bounds) - start, JITSCOPE_LARGEST_STUB)};
    const uint8_t *bytes = jitscope_layout_code(plt->layout, span);
    return jitscope_reader_over(bytes, bytes ? span.size : 0);
}

/* Fails unless a stub starts here. Its size is the most that it can have. */
static bool read_stub(struct jitscope_plt *plt, struct jitscope_interval bounds, uint64_t start,
                      struct jitscope_stub *stub) {
    struct jitscope_reader code = code_from(plt, bounds, start);
    struct jitscope_stub_start found;
    if (!plt->stubs->read_start(code, start, &found))
        return false;
    stub->span = (struct jitscope_interval){start, JITSCOPE_MIN(found.most_size, code.size)};
    if (found.has_slot)
        return read_slot_target(plt, found.slot, stub);
    GElf_Shdr header;
    return stub->section && read_target(plt, jitscope_section_named(plt->layout->elf, ".rela.plt", &header),
                                        found.index, stub);
}

static int count_pushes(const struct jitscope_plt *plt, struct jitscope_interval bounds, uint64_t start,
                        uint64_t address) {
    return plt->stubs ? plt->stubs->count_pushes(code_from(plt, bounds, start), start, address) : -1;
}

static bool find_stub(struct jitscope_plt *plt, struct jitscope_interval bounds, uint64_t address,
                      struct jitscope_stub *stub) {
    uint64_t start = address - address % CELL;
    while (!jitscope_interval_holds(bounds, start) || !read_stub(plt, bounds, start, stub))
        if (address - (start -= CELL) >= JITSCOPE_LARGEST_STUB)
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
    if (plt->stubs && find_stub(plt, bounds, address, stub_out)) {
        stub_out->pushed_words = count_pushes(plt, bounds, stub_out->span.start, address);
        return true;
    }
    if (!section)
        return false;
    uint64_t start = JITSCOPE_MAX(address - address % CELL, bounds.start);
    *stub_out = (struct jitscope_stub){
        .span = {start, JITSCOPE_MIN(CELL - start % CELL, jitscope_interval_end(bounds) - start)},
        .section = section->name,
        .pushed_words = count_pushes(plt, bounds, bounds.start, address)};
    return true;
}
