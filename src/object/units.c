#include "object/units.h"

#include <errno.h>

#include <dwarf.h>

enum { MAX_REFERENCE_CHAIN = 16 };

bool jitscope_entry_next_span(const struct jitscope_layout *layout, Dwarf_Die *entry,
                              struct jitscope_range_cursor *cursor, struct jitscope_interval *span_out) {
    Dwarf_Addr start, end;
    while ((cursor->position = dwarf_ranges(entry, cursor->position, &cursor->base, &start, &end)) > 0) {
        *span_out = (struct jitscope_interval){start, end - start};
        /* Linkers leave the entries of discarded functions at address 0. */
        if (start != 0 && start < end && jitscope_layout_area(layout, *span_out))
            return true;
    }
    return false;
}

int jitscope_entry_visit_children(struct jitscope_entry_walk *walk, Dwarf_Die *parent,
                                  int (*visit)(void *context, Dwarf_Die *child), void *context) {
    Dwarf_Die child;
    int result = 0;
    bool has_child = walk->depth++ < JITSCOPE_MAX_ENTRY_DEPTH && dwarf_child(parent, &child) == 0;
    while (has_child && result == 0 && (uintptr_t)child.addr > (uintptr_t)walk->furthest) {
        walk->furthest = child.addr;
        result = visit(context, &child);
        has_child = dwarf_siblingof(&child, &child) == 0;
    }
    walk->depth--;
    return result;
}

/* Steps from a copy of a function to what it is a copy of, or from a definition to its declaration. */
static bool step_to_origin(Dwarf_Die *entry) {
    Dwarf_Attribute reference;
    Dwarf_Die target;
    if (!dwarf_attr(entry, DW_AT_abstract_origin, &reference) &&
        !dwarf_attr(entry, DW_AT_specification, &reference))
        return false;
    /* libdw would look for this one in the wrong file. GNU's form, which it knows, means the same. */
    if (reference.form == DW_FORM_ref_sup4)
        reference.form = DW_FORM_GNU_ref_alt;
    if (!dwarf_formref_die(&reference, &target))
        return false;
    *entry = target;
    return true;
}

Dwarf_Die jitscope_entry_declaration(Dwarf_Die entry) {
    for (int i = 0; i < MAX_REFERENCE_CHAIN && step_to_origin(&entry); i++)
        continue;
    return entry;
}

Dwarf_Attribute *jitscope_entry_attribute(Dwarf_Die entry, unsigned name, Dwarf_Attribute *attribute_out) {
    for (int i = 0; i < MAX_REFERENCE_CHAIN; i++) {
        if (dwarf_attr(&entry, name, attribute_out))
            return attribute_out;
        /* This also takes a split unit's attributes from its skeleton. */
        if (!step_to_origin(&entry))
            return dwarf_attr_integrate(&entry, name, attribute_out);
    }
    return NULL;
}

static int add_unit(struct jitscope_units *units, Dwarf_Die *entry) {
    size_t spans_before = units->spans.count;
    struct jitscope_interval span;
    for (struct jitscope_range_cursor cursor = {0};
         jitscope_entry_next_span(units->layout, entry, &cursor, &span);) {
        struct jitscope_unit_span *item = JITSCOPE_ARRAY_PUSH(&units->spans);
        if (!item)
            return -ENOMEM;
        *item = (struct jitscope_unit_span){span, units->list.count};
    }
    if (units->spans.count == spans_before)
        return 0;
    struct jitscope_unit *unit = JITSCOPE_ARRAY_PUSH(&units->list);
    if (!unit)
        return -ENOMEM;
    *unit = (struct jitscope_unit){.entry = *entry, .root = *entry};
    return 0;
}

int jitscope_units_load(struct jitscope_units *units) {
    Dwarf_Die entry;
    uint8_t type;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(units->dwarf, unit, &unit, NULL, &type, &entry, NULL) == 0;) {
        jitscope_large_dwarf_trim(units->large);
        /* libdw takes a skeleton of DWARF 4 for a split unit if it has children (-fsplit-dwarf-inlining). */
        bool has_code = type == DW_UT_compile || type == DW_UT_skeleton || type == DW_UT_split_compile;
        if (has_code && add_unit(units, &entry) < 0) {
            units->spans.count = 0;
            return -ENOMEM;
        }
    }
    JITSCOPE_ARRAY_SORT(&units->spans, jitscope_interval_compare);
    return 0;
}

void jitscope_units_free(struct jitscope_units *units) {
    for (size_t i = 0; i < units->list.count; i++) {
        jitscope_split_unit_free(&units->list.items[i].split);
        free(units->list.items[i].bodies.items);
        jitscope_table_free(&units->list.items[i].symbols);
    }
    free(units->list.items);
    free(units->spans.items);
    dwarf_end(units->dwarf);
    *units = (struct jitscope_units){0};
}

static int note_symbol(const struct jitscope_units *units, struct jitscope_unit *unit, Dwarf_Die *function,
                       uint64_t address) {
    const struct jitscope_symbol *symbol = jitscope_symbols_at(units->symbols, address);
    if (!symbol)
        return 0;
    uint64_t key = (uintptr_t)jitscope_entry_declaration(*function).addr;
    const struct jitscope_symbol *known = jitscope_table_get_pointer(&unit->symbols, key);
    if (known && !jitscope_symbols_prefer(units->symbols, symbol, known))
        return 0;
    return jitscope_table_put(&unit->symbols, key, (uintptr_t)symbol);
}

static int add_function(const struct jitscope_units *units, struct jitscope_unit *unit, Dwarf_Die *function) {
    struct jitscope_interval span;
    for (struct jitscope_range_cursor cursor = {0};
         jitscope_entry_next_span(units->layout, function, &cursor, &span);) {
        struct jitscope_body *body = JITSCOPE_ARRAY_PUSH(&unit->bodies);
        if (!body)
            return -ENOMEM;
        *body = (struct jitscope_body){span, *function};
        if (note_symbol(units, unit, function, span.start) < 0)
            return -ENOMEM;
    }
    return 0;
}

static bool may_hold_functions(int tag) {
    return tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block || tag == DW_TAG_namespace ||
           tag == DW_TAG_module || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
           tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type;
}

struct indexing {
    const struct jitscope_units *units;
    struct jitscope_unit *unit;
    struct jitscope_entry_walk walk;
};

static int index_entry(void *context, Dwarf_Die *entry) {
    struct indexing *indexing = context;
    int tag = dwarf_tag(entry);
    if (tag == DW_TAG_subprogram && add_function(indexing->units, indexing->unit, entry) < 0)
        return -ENOMEM;
    return may_hold_functions(tag)
               ? jitscope_entry_visit_children(&indexing->walk, entry, index_entry, indexing)
               : 0;
}

int jitscope_units_index(struct jitscope_units *units, struct jitscope_unit *unit) {
    if (unit->indexed)
        return 0;
    if (units->split_files && !unit->split.file.data && jitscope_split_unit_is_skeleton(&unit->entry))
        units->lacks_split_unit |=
            !jitscope_split_unit_join(&unit->split, units->split_files, &unit->entry, &unit->root);
    unit->bodies.count = 0;
    struct indexing indexing = {.units = units, .unit = unit};
    int result = jitscope_entry_visit_children(&indexing.walk, &unit->root, index_entry, &indexing);
    JITSCOPE_ARRAY_SORT(&unit->bodies, jitscope_interval_compare);
    unit->indexed = result == 0;
    return result;
}

int jitscope_units_find(struct jitscope_units *units, uint64_t address, struct jitscope_unit **unit_out) {
    const struct jitscope_unit_span *found = JITSCOPE_INTERVALS_FIND(&units->spans, address);
    *unit_out = found ? &units->list.items[found->unit] : NULL;
    return found ? jitscope_units_index(units, *unit_out) : 0;
}
