/* DWARF's compilation units and their functions, by address. A unit is read when an address first falls in
 * it.
 *
 * .debug_aranges is not used: clang writes none, so a binary from two compilers has half of one.
 */
#ifndef JITSCOPE_OBJECT_UNITS_H
#define JITSCOPE_OBJECT_UNITS_H

#include <elfutils/libdw.h>

#include "base/table.h"
#include "object/large_dwarf.h"
#include "object/split_unit.h"
#include "object/symbols.h"

/* Debug entries nested deeper than this are ignored. */
enum { JITSCOPE_MAX_ENTRY_DEPTH = 256 };

/* One address range of a function. */
struct jitscope_body {
    struct jitscope_interval span;
    Dwarf_Die function;
};

struct jitscope_unit {
    Dwarf_Die entry; /* which has the lines */
    Dwarf_Die root;  /* which has the functions: another entry, once a split unit is joined */
    struct jitscope_split_unit split;
    bool indexed;
    JITSCOPE_ARRAY(struct jitscope_body) bodies; /* sorted */
    struct jitscope_table symbols;               /* a declaration's `addr` to the best symbol of its bodies */
};

struct jitscope_unit_span {
    struct jitscope_interval span;
    size_t unit;
};

struct jitscope_units {
    Dwarf *dwarf;
    Dwarf *supplement; /* or NULL */
    struct jitscope_large_dwarf *large;
    const struct jitscope_layout *layout;
    const struct jitscope_symbols *symbols;
    struct jitscope_split_files *split_files; /* NULL if no file may be opened */
    bool lacks_split_unit;
    JITSCOPE_ARRAY(struct jitscope_unit) list;
    JITSCOPE_ARRAY(struct jitscope_unit_span) spans; /* sorted */
};

/* Lists the units, given the first six fields. These three return 0 or -ENOMEM. */
int jitscope_units_load(struct jitscope_units *units);
int jitscope_units_index(struct jitscope_units *units, struct jitscope_unit *unit);

/* Gives the unit that holds an address, indexed; or NULL. */
int jitscope_units_find(struct jitscope_units *units, uint64_t address, struct jitscope_unit **unit_out);
void jitscope_units_free(struct jitscope_units *units);

struct jitscope_range_cursor {
    ptrdiff_t position;
    Dwarf_Addr base;
};

/* Steps through the ranges of an entry that lie in the image's code. Zero the cursor to start. */
bool jitscope_entry_next_span(const struct jitscope_layout *layout, Dwarf_Die *entry,
                              struct jitscope_range_cursor *cursor, struct jitscope_interval *span_out);

/* A walk over a tree of entries. Zero it to start. */
struct jitscope_entry_walk {
    const void *furthest;
    int depth;
};

/* Calls `visit` with each child until it fails. It may descend by calling this again. A child that the walk
 * has already passed, which only corrupt links lead to, ends it. */
int jitscope_entry_visit_children(struct jitscope_entry_walk *walk, Dwarf_Die *parent,
                                  int (*visit)(void *context, Dwarf_Die *child), void *context);

/* The entry that declares a function, which all of its copies and inlined calls share. */
Dwarf_Die jitscope_entry_declaration(Dwarf_Die entry);

/* An attribute of an entry, or of one on the way to its declaration; or NULL. */
Dwarf_Attribute *jitscope_entry_attribute(Dwarf_Die entry, unsigned name, Dwarf_Attribute *attribute_out);

#endif
