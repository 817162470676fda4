/* The function symbols of an image, by address. Zero it to start. */
#ifndef JITSCOPE_OBJECT_SYMBOLS_H
#define JITSCOPE_OBJECT_SYMBOLS_H

#include "object/layout.h"

struct jitscope_symbol_table {
    Elf *elf;
    Elf_Data *entries;
    Elf_Data *large_indexes; /* for an image with more sections than st_shndx can count */
    size_t names;
    bool relocatable;
};

/* Fails unless the section is a symbol table. */
bool jitscope_symbol_table_open(Elf *elf, Elf_Scn *section, struct jitscope_symbol_table *table_out);

/* Reads an entry, with `st_value` made an address: 0 if its section is not loaded. Fails past the end. */
bool jitscope_symbol_table_read(const struct jitscope_symbol_table *table, size_t index,
                                GElf_Sym *symbol_out);

enum jitscope_symbol_extent {
    JITSCOPE_SYMBOL_SIZED,
    JITSCOPE_SYMBOL_UNSIZED, /* its size is for object/symbol_sizes.h to work out */
    JITSCOPE_SYMBOL_LABEL,   /* the same, and it may be only a place within a function */
};

struct jitscope_symbol {
    struct jitscope_interval span;
    uint32_t name;
    uint8_t table;
    uint8_t binding;
    uint8_t extent;
    bool is_indirect; /* its code only chooses the real function */
};

struct jitscope_symbols {
    struct jitscope_symbol_table tables[2]; /* MiniDebugInfo has just what the dynamic symbols lack */
    size_t table_count;
    bool linker_may_fold;
    JITSCOPE_ARRAY(struct jitscope_symbol) list; /* sorted once their sizes are settled; with aliases */
};

/* Adds the fullest table of the layout's own file, or of one that describes it. Returns 0 or -ENOMEM. */
int jitscope_symbols_add(struct jitscope_symbols *symbols, const struct jitscope_layout *layout, Elf *elf);
void jitscope_symbols_free(struct jitscope_symbols *symbols);

struct jitscope_aliases {
    const struct jitscope_symbol *items;
    size_t count;
};

/* All the symbols of exactly the same code as this one, which is among them. */
struct jitscope_aliases jitscope_symbols_aliases(const struct jitscope_symbols *symbols,
                                                 const struct jitscope_symbol *symbol);

/* The best-known alias of the symbol that holds an address, or NULL. */
const struct jitscope_symbol *jitscope_symbols_find(const struct jitscope_symbols *symbols, uint64_t address);

/* The same, but only if it starts there. */
const struct jitscope_symbol *jitscope_symbols_at(const struct jitscope_symbols *symbols, uint64_t address);

const char *jitscope_symbols_name(const struct jitscope_symbols *symbols,
                                  const struct jitscope_symbol *symbol);

/* Whether a programmer would sooner know a function by the one name than by the other. */
bool jitscope_symbols_prefer(const struct jitscope_symbols *symbols, const struct jitscope_symbol *one,
                             const struct jitscope_symbol *other);

#endif
