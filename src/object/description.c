#include "object/description.h"

#include <errno.h>

#include <dwarf.h>

/* Each range is compared with every other, and with each inlined call. */
enum { MAX_RANGES = 4096 };
/* Of one function's inlined calls and their ranges together. */
enum { MAX_INLINED = 1 << 20 };

/* DW_AT_GNU_discriminator, which our <dwarf.h> lacks. */
enum { GNU_DISCRIMINATOR = 0x2136 };

enum { FIRST_VERSION_WITH_FILE_0 = 5 };

void jitscope_description_free(struct jitscope_description *description) {
    jitscope_naming_free(&description->naming);
    jitscope_line_tables_free(&description->line_tables);
    free(description->ranges.items);
    free(description->calls.items);
    free(description->call_infos.items);
    free(description->discriminators.items);
    free(description->inlined.items);
    free(description->table_rows.items);
    free(description->rows.items);
}

void jitscope_description_begin(struct jitscope_description *description) {
    description->code = (struct jitscope_code){.struct_size = sizeof description->code};
    description->info = (struct jitscope_compiler_info){0};
    description->naming.failed = false;
    description->ranges.count = 0;
    description->calls.count = 0;
    description->call_infos.count = 0;
    description->discriminators.count = 0;
    description->inlined.count = 0;
    description->table_rows.count = 0;
    description->rows.count = 0;
}

int jitscope_description_add_range(struct jitscope_description *description,
                                   const struct jitscope_layout *layout, struct jitscope_interval span) {
    uint64_t total_size = span.size;
    for (size_t i = 0; i < description->ranges.count; i++) {
        const struct jitscope_range *other = &description->ranges.items[i];
        if (other->address < jitscope_interval_end(span) && span.start < other->address + other->size)
            return 0;
        total_size += other->size;
    }
    if (span.size > UINT32_MAX || total_size > UINT32_MAX || description->ranges.count == MAX_RANGES)
        return 0;
    struct jitscope_range *range = JITSCOPE_ARRAY_PUSH(&description->ranges);
    if (!range)
        return -ENOMEM;
    *range = (struct jitscope_range){span.start, span.size, jitscope_layout_code(layout, span)};
    return 0;
}

static uint32_t number_attribute(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    bool known = dwarf_formudata(jitscope_entry_attribute(*entry, name, &attribute), &value) == 0;
    return known && value <= UINT32_MAX ? (uint32_t)value : 0;
}

/* dwarf_decl_file would do, but it takes file 0, which is the unit's own in DWARF 5, to mean none. */
static const char *file_attribute(struct jitscope_description *description,
                                  const struct jitscope_units *units, Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die root;
    Dwarf_Half version;
    if (dwarf_formudata(jitscope_entry_attribute(*entry, name, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &root, &version, NULL, NULL, NULL, NULL, NULL) ||
        (index == 0 && version < FIRST_VERSION_WITH_FILE_0))
        return NULL;
    const struct jitscope_line_table *table =
        jitscope_line_tables_find(&description->line_tables, &description->naming, units, &root);
    return index < table->file_count ? table->files[index] : NULL;
}

static int add_inlined_span(struct jitscope_description *description, struct jitscope_interval span,
                            uint32_t call) {
    uint64_t offset = 0;
    for (size_t i = 0; i < description->ranges.count; i++) {
        const struct jitscope_range *range = &description->ranges.items[i];
        uint64_t start = JITSCOPE_MAX(span.start, range->address);
        uint64_t end = JITSCOPE_MIN(jitscope_interval_end(span), range->address + range->size);
        if (start < end) {
            struct jitscope_inlined_span *inlined = JITSCOPE_ARRAY_PUSH(&description->inlined);
            if (!inlined)
                return -ENOMEM;
            *inlined = (struct jitscope_inlined_span){offset + (start - range->address),
                                                      offset + (end - range->address), call};
        }
        offset += range->size;
    }
    return 0;
}

struct walk {
    struct jitscope_description *description;
    const struct jitscope_units *units;
    const struct jitscope_unit *unit;
    struct jitscope_entry_walk entries;
    uint32_t parent; /* the inlined call that the walk is within */
};

static int add_call(const struct walk *walk, Dwarf_Die *entry) {
    struct jitscope_description *description = walk->description;
    struct jitscope_naming *naming = &description->naming;
    struct jitscope_inline_call *call = JITSCOPE_ARRAY_PUSH(&description->calls);
    struct jitscope_call_info *info = JITSCOPE_ARRAY_PUSH(&description->call_infos);
    if (!call || !info)
        return -ENOMEM;
    const char *name = jitscope_naming_function(naming, walk->units->symbols, walk->unit, entry);
    *info = (struct jitscope_call_info){.linkage_name = jitscope_naming_linkage_name(entry, name),
                                        .discriminator = number_attribute(entry, GNU_DISCRIMINATOR)};
    Dwarf_Die placed = jitscope_naming_placed_entry(naming, entry);
    *call = (struct jitscope_inline_call){
        .name = name ? name : "[inlined]",
        .file = file_attribute(description, walk->units, &placed, DW_AT_decl_file),
        .line = number_attribute(&placed, DW_AT_decl_line),
        .parent = walk->parent,
        .call_file = file_attribute(description, walk->units, entry, DW_AT_call_file),
        .call_line = number_attribute(entry, DW_AT_call_line),
        .call_column = number_attribute(entry, DW_AT_call_column),
    };
    struct jitscope_interval span;
    for (struct jitscope_range_cursor cursor = {0};
         jitscope_entry_next_span(walk->units->layout, entry, &cursor, &span);)
        if (add_inlined_span(description, span, description->calls.count) < 0)
            return -ENOMEM;
    return 0;
}

static int add_calls_of_entry(void *context, Dwarf_Die *entry) {
    struct walk *walk = context;
    int tag = dwarf_tag(entry);
    if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block)
        return jitscope_entry_visit_children(&walk->entries, entry, add_calls_of_entry, walk);
    if (tag != DW_TAG_inlined_subroutine ||
        walk->description->calls.count + walk->description->inlined.count >= MAX_INLINED)
        return 0;

    uint32_t parent = walk->parent;
    int result = add_call(walk, entry);
    walk->parent = walk->description->calls.count;
    if (result == 0)
        result = jitscope_entry_visit_children(&walk->entries, entry, add_calls_of_entry, walk);
    walk->parent = parent;
    return result;
}

int jitscope_description_add_function(struct jitscope_description *description,
                                      const struct jitscope_units *units, const struct jitscope_unit *unit,
                                      Dwarf_Die *function) {
    struct jitscope_code *code = &description->code;
    code->name = jitscope_naming_function(&description->naming, units->symbols, unit, function);
    description->info.linkage_name = jitscope_naming_linkage_name(function, code->name);
    Dwarf_Die placed = jitscope_naming_placed_entry(&description->naming, function);
    code->file = file_attribute(description, units, &placed, DW_AT_decl_file);
    code->line = number_attribute(&placed, DW_AT_decl_line);

    /* Compilers list the range with the entry point first. */
    struct jitscope_interval span;
    for (struct jitscope_range_cursor cursor = {0};
         jitscope_entry_next_span(units->layout, function, &cursor, &span);)
        if (jitscope_description_add_range(description, units->layout, span) < 0)
            return -ENOMEM;
    struct walk walk = {.description = description, .units = units, .unit = unit};
    return jitscope_entry_visit_children(&walk.entries, function, add_calls_of_entry, &walk);
}

int jitscope_description_finish(struct jitscope_description *description, uint64_t bias) {
    struct jitscope_code *code = &description->code;
    for (size_t i = 0; i < description->ranges.count; i++)
        description->ranges.items[i].address += bias;
    code->ranges = description->ranges.items;
    code->range_count = description->ranges.count;
    code->lines = description->rows.items;
    code->line_count = description->rows.count;
    code->inline_calls = description->calls.items;
    code->inline_call_count = description->calls.count;
    description->info.calls = description->call_infos.items;
    description->info.rows = description->discriminators.items;
    description->info.row_count = description->discriminators.count;
    /* Julia does not say where its functions are defined, and an inlined one would pass for its caller's. */
    for (size_t i = 0; i < code->line_count; i++) {
        const struct jitscope_line *row = &code->lines[i];
        const char **file =
            row->inline_call ? &description->calls.items[row->inline_call - 1].file : &code->file;
        if (!*file)
            *file = row->file;
    }
    return description->naming.failed ? -ENOMEM : 0;
}
