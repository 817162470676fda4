#include "object/symbols.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "base/text.h"

/* Linkers fold identical functions, which can leave thousands of names at one address. */
enum { MAX_ALIASES_WEIGHED = 64 };

bool jitscope_symbol_table_open(Elf *elf, Elf_Scn *section, struct jitscope_symbol_table *table_out) {
    GElf_Ehdr file;
    GElf_Shdr header, large_header;
    if (!gelf_getehdr(elf, &file) || !gelf_getshdr(section, &header))
        return false;
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM)
        return false;
    Elf_Scn *large = file.e_shnum ? NULL : jitscope_section_of_type(elf, SHT_SYMTAB_SHNDX, &large_header);
    *table_out = (struct jitscope_symbol_table){
        .elf = elf,
        .entries = elf_getdata(section, NULL),
        .large_indexes =
            large && large_header.sh_link == elf_ndxscn(section) ? elf_getdata(large, NULL) : NULL,
        .names = header.sh_link,
        .relocatable = file.e_type == ET_REL,
    };
    return table_out->entries != NULL;
}

bool jitscope_symbol_table_read(const struct jitscope_symbol_table *table, size_t index,
                                GElf_Sym *symbol_out) {
    GElf_Word large_index = 0;
    if (index > INT_MAX ||
        !gelf_getsymshndx(table->entries, table->large_indexes, (int)index, symbol_out, &large_index))
        return false;
    if (symbol_out->st_shndx == SHN_UNDEF) {
        symbol_out->st_value = 0;
    } else if (table->relocatable && symbol_out->st_shndx != SHN_ABS) {
        size_t section = symbol_out->st_shndx == SHN_XINDEX ? large_index : symbol_out->st_shndx;
        GElf_Shdr header;
        if (!gelf_getshdr(elf_getscn(table->elf, section), &header) ||
            ((header.sh_flags & SHF_ALLOC) && header.sh_addr == 0))
            symbol_out->st_value = 0;
        else if (header.sh_flags & SHF_ALLOC)
            symbol_out->st_value += header.sh_addr;
    }
    return true;
}

/* Linkers mark the bounds of sections, and nasm and ARM's assemblers places within functions. */
static bool is_mark(const struct jitscope_symbol_table *table, const GElf_Sym *symbol) {
    const char *name = elf_strptr(table->elf, table->names, symbol->st_name);
    return !name || symbol->st_shndx == SHN_ABS || jitscope_text_starts_with(name, "__start_") ||
           (GELF_ST_BIND(symbol->st_info) == STB_LOCAL && strpbrk(name, "$."));
}

static bool may_name_code(const struct jitscope_symbol_table *table, const GElf_Sym *symbol) {
    int type = GELF_ST_TYPE(symbol->st_info);
    if (symbol->st_name == 0 || symbol->st_value == 0)
        return false;
    /* Hand-written assembly often gives no type. */
    if (type == STT_NOTYPE)
        return symbol->st_size > 0 || !is_mark(table, symbol);
    return type == STT_FUNC || type == STT_GNU_IFUNC;
}

/* The most that a symbol with no size can hold: the rest of its section, if that is code. */
static uint64_t room_after(const struct jitscope_layout *layout, Elf *elf, const GElf_Sym *symbol) {
    const struct jitscope_code_area *area =
        jitscope_layout_area(layout, (struct jitscope_interval){symbol->st_value, 0});
    uint64_t room = area ? jitscope_interval_end(area->span) - symbol->st_value : 0;
    GElf_Shdr section;
    if (symbol->st_shndx >= SHN_LORESERVE || (elf == layout->elf && layout->has_made_sections) ||
        !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section))
        return room;
    uint64_t offset = symbol->st_value - section.sh_addr;
    return (section.sh_flags & SHF_EXECINSTR) && offset < section.sh_size
               ? JITSCOPE_MIN(room, section.sh_size - offset)
               : 0;
}

static enum jitscope_symbol_extent extent_of(const GElf_Sym *symbol) {
    if (symbol->st_size > 0)
        return JITSCOPE_SYMBOL_SIZED;
    return symbol->st_info == GELF_ST_INFO(STB_LOCAL, STT_NOTYPE) ? JITSCOPE_SYMBOL_LABEL
                                                                  : JITSCOPE_SYMBOL_UNSIZED;
}

int jitscope_symbols_add(struct jitscope_symbols *symbols, const struct jitscope_layout *layout, Elf *elf) {
    GElf_Shdr header;
    Elf_Scn *section = jitscope_section_of_type(elf, SHT_SYMTAB, &header);
    if (!section)
        section = jitscope_section_of_type(elf, SHT_DYNSYM, &header);
    struct jitscope_symbol_table *table = &symbols->tables[symbols->table_count];
    if (!jitscope_symbol_table_open(elf, section, table))
        return 0;

    GElf_Sym entry;
    for (size_t i = 0; jitscope_symbol_table_read(table, i, &entry); i++) {
        if (!may_name_code(table, &entry))
            continue;
        struct jitscope_interval span = {entry.st_value,
                                         entry.st_size ? entry.st_size : room_after(layout, elf, &entry)};
        if (span.size == 0 || span.size > UINT32_MAX || !jitscope_layout_area(layout, span))
            continue;
        struct jitscope_symbol *symbol = JITSCOPE_ARRAY_PUSH(&symbols->list);
        if (!symbol) {
            jitscope_symbols_free(symbols);
            return -ENOMEM;
        }
        *symbol = (struct jitscope_symbol){.span = span,
                                           .name = entry.st_name,
                                           .table = symbols->table_count,
                                           .binding = GELF_ST_BIND(entry.st_info),
                                           .extent = extent_of(&entry),
                                           .is_indirect = GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC};
    }
    symbols->table_count++;
    return 0;
}

void jitscope_symbols_free(struct jitscope_symbols *symbols) {
    free(symbols->list.items);
    *symbols = (struct jitscope_symbols){0};
}

const char *jitscope_symbols_name(const struct jitscope_symbols *symbols,
                                  const struct jitscope_symbol *symbol) {
    const struct jitscope_symbol_table *table = &symbols->tables[symbol->table];
    const char *name = elf_strptr(table->elf, table->names, symbol->name);
    return name ? name : "";
}

/* Such as glibc's cfree@GLIBC_2.2.5, kept only for old programs. */
static bool is_superseded(const char *name) {
    const char *version = strchr(name, '@');
    return version && version[1] != '@';
}

bool jitscope_symbols_prefer(const struct jitscope_symbols *symbols, const struct jitscope_symbol *one,
                             const struct jitscope_symbol *other) {
    const char *a = jitscope_symbols_name(symbols, one), *b = jitscope_symbols_name(symbols, other);
    const int orders[] = {
        JITSCOPE_COMPARE(one->binding == STB_LOCAL, other->binding == STB_LOCAL),
        JITSCOPE_COMPARE(is_superseded(a), is_superseded(b)),
        JITSCOPE_COMPARE(strspn(a, "_"), strspn(b, "_")),
        JITSCOPE_COMPARE(one->binding == STB_WEAK, other->binding == STB_WEAK),
        JITSCOPE_COMPARE(strlen(a), strlen(b)),
        strcmp(a, b),
    };
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(orders); i++)
        if (orders[i] != 0)
            return orders[i] < 0;
    return false;
}

static bool has_same_span(const struct jitscope_symbol *a, const struct jitscope_symbol *b) {
    return a->span.start == b->span.start && a->span.size == b->span.size;
}

struct jitscope_aliases jitscope_symbols_aliases(const struct jitscope_symbols *symbols,
                                                 const struct jitscope_symbol *symbol) {
    const struct jitscope_symbol *first = symbol, *end = symbol + 1;
    while (first > symbols->list.items && has_same_span(first - 1, symbol))
        first--;
    while (end < symbols->list.items + symbols->list.count && has_same_span(end, symbol))
        end++;
    return (struct jitscope_aliases){first, end - first};
}

const struct jitscope_symbol *jitscope_symbols_find(const struct jitscope_symbols *symbols,
                                                    uint64_t address) {
    const struct jitscope_symbol *last = JITSCOPE_INTERVALS_FIND(&symbols->list, address);
    if (!last)
        return NULL;
    const struct jitscope_symbol *best = last;
    size_t earlier = JITSCOPE_MIN(last - symbols->list.items, MAX_ALIASES_WEIGHED);
    for (size_t back = 1; back <= earlier && has_same_span(last - back, last); back++)
        if (jitscope_symbols_prefer(symbols, last - back, best))
            best = last - back;
    return *jitscope_symbols_name(symbols, best) ? best : NULL;
}

const struct jitscope_symbol *jitscope_symbols_at(const struct jitscope_symbols *symbols, uint64_t address) {
    const struct jitscope_symbol *symbol = jitscope_symbols_find(symbols, address);
    return symbol && symbol->span.start == address ? symbol : NULL;
}
