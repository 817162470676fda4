#include "object/symbols.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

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

static bool may_name_code(const struct jitscope_layout *layout, const GElf_Sym *symbol) {
    int type = GELF_ST_TYPE(symbol->st_info);
    if (symbol->st_name == 0 || symbol->st_value == 0)
        return false;
    /* Hand-written assembly often gives no type. A local label is only a place within a function, unless the
     * program starts there. */
    if (type == STT_NOTYPE)
        return symbol->st_size > 0 || GELF_ST_BIND(symbol->st_info) != STB_LOCAL ||
               symbol->st_value == layout->header.e_entry;
    return type == STT_FUNC || type == STT_GNU_IFUNC;
}

static int compare_symbols(const void *left, const void *right) {
    const struct jitscope_symbol *a = left, *b = right;
    if (a->span.start != b->span.start)
        return JITSCOPE_COMPARE(a->span.start, b->span.start);
    return JITSCOPE_COMPARE(b->span.size, a->span.size);
}

/* Drops the symbols with no size that lie within another, and lets the rest reach to the next. */
static void settle_sizes(struct jitscope_symbols *symbols, const struct jitscope_layout *layout) {
    struct jitscope_symbol *list = symbols->list.items;
    size_t kept = 0;
    uint64_t covered = 0;
    for (size_t i = 0; i < symbols->list.count; i++) {
        struct jitscope_symbol symbol = list[i];
        if (symbol.span.size == 0) {
            if (symbol.span.start < covered)
                continue;
            uint64_t end = jitscope_interval_end(jitscope_layout_area(layout, symbol.span)->span);
            size_t next = i + 1;
            while (next < symbols->list.count && list[next].span.start == symbol.span.start)
                next++;
            if (next < symbols->list.count)
                end = JITSCOPE_MIN(end, list[next].span.start);
            symbol.span.size = end - symbol.span.start;
            symbol.size_is_guessed = true;
        }
        covered = JITSCOPE_MAX(covered, jitscope_interval_end(symbol.span));
        list[kept++] = symbol;
    }
    symbols->list.count = kept;
}

int jitscope_symbols_load(struct jitscope_symbols *symbols, const struct jitscope_layout *layout, Elf *elf) {
    GElf_Shdr header;
    Elf_Scn *section = jitscope_section_of_type(elf, SHT_SYMTAB, &header);
    if (!section)
        section = jitscope_section_of_type(elf, SHT_DYNSYM, &header);
    if (!jitscope_symbol_table_open(elf, section, &symbols->table))
        return 0;

    GElf_Sym entry;
    for (size_t i = 0; jitscope_symbol_table_read(&symbols->table, i, &entry); i++) {
        struct jitscope_interval span = {entry.st_value, entry.st_size};
        if (!may_name_code(layout, &entry) || span.size > UINT32_MAX || !jitscope_layout_area(layout, span))
            continue;
        struct jitscope_symbol *symbol = JITSCOPE_ARRAY_PUSH(&symbols->list);
        if (!symbol) {
            jitscope_symbols_free(symbols);
            return -ENOMEM;
        }
        *symbol = (struct jitscope_symbol){span, entry.st_name, GELF_ST_BIND(entry.st_info), false};
    }
    JITSCOPE_ARRAY_SORT(&symbols->list, compare_symbols);
    settle_sizes(symbols, layout);
    return 0;
}

void jitscope_symbols_free(struct jitscope_symbols *symbols) {
    free(symbols->list.items);
    *symbols = (struct jitscope_symbols){0};
}

const char *jitscope_symbols_name(const struct jitscope_symbols *symbols,
                                  const struct jitscope_symbol *symbol) {
    const char *name = elf_strptr(symbols->table.elf, symbols->table.names, symbol->name);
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

const struct jitscope_symbol *jitscope_symbols_find(const struct jitscope_symbols *symbols,
                                                    uint64_t address) {
    const struct jitscope_symbol *last = JITSCOPE_INTERVALS_FIND(&symbols->list, address);
    if (!last)
        return NULL;
    const struct jitscope_symbol *best = last;
    size_t earlier = JITSCOPE_MIN(last - symbols->list.items, MAX_ALIASES_WEIGHED);
    for (size_t back = 1; back <= earlier; back++) {
        const struct jitscope_symbol *alias = last - back;
        if (alias->span.start != last->span.start || alias->span.size != last->span.size)
            break;
        if (jitscope_symbols_prefer(symbols, alias, best))
            best = alias;
    }
    return *jitscope_symbols_name(symbols, best) ? best : NULL;
}

const struct jitscope_symbol *jitscope_symbols_at(const struct jitscope_symbols *symbols, uint64_t address) {
    const struct jitscope_symbol *symbol = jitscope_symbols_find(symbols, address);
    return symbol && symbol->span.start == address ? symbol : NULL;
}
