#include "object/line_tables.h"

#include <dwarf.h>

struct copying {
    struct jitscope_line_tables *tables;
    struct jitscope_naming *naming;
    const struct jitscope_units *units;
    struct jitscope_line_table *table;
};

void jitscope_line_tables_free(struct jitscope_line_tables *tables) {
    jitscope_table_free(&tables->by_place);
    jitscope_arena_free(&tables->arena);
    free(tables->scratch.items);
}

static bool copy_files(const struct copying *copying, Dwarf_Die *root) {
    Dwarf_Files *files;
    size_t count;
    if (dwarf_getsrcfiles(root, &files, &count) != 0)
        return true;
    const char **paths = jitscope_arena_allocate(&copying->tables->arena, count, sizeof *paths);
    if (!paths)
        return false;
    for (size_t i = 0; i < count; i++)
        paths[i] = jitscope_naming_path(copying->naming, root, dwarf_filesrc(files, i, NULL, NULL));
    copying->table->files = paths;
    copying->table->file_count = count;
    return true;
}

/* Linkers leave the rows of discarded functions near address 0. */
static struct jitscope_table_row read_row(const struct jitscope_layout *layout, Dwarf_Line *source) {
    struct jitscope_table_row row = {0};
    bool ends_sequence = true;
    int line = 0, column = 0;
    Dwarf_Files *files;
    size_t file = UINT32_MAX;
    dwarf_lineaddr(source, &row.address);
    dwarf_lineendsequence(source, &ends_sequence);
    if (ends_sequence || !jitscope_layout_area(layout, (struct jitscope_interval){row.address, 1}))
        return row;
    dwarf_linediscriminator(source, &row.discriminator);
    dwarf_lineno(source, &line);
    dwarf_linecol(source, &column);
    dwarf_line_file(source, &files, &file);
    return line <= 0 ? row
                     : (struct jitscope_table_row){row.address, (uint32_t)file, line, JITSCOPE_MAX(column, 0),
                                                   row.discriminator};
}

static bool differs(const struct jitscope_table_row *a, const struct jitscope_table_row *b) {
    return a->file != b->file || a->line != b->line || a->column != b->column ||
           a->discriminator != b->discriminator;
}

/* Optimised code has several rows for most addresses, of which the last counts. */
static bool copy_rows(const struct copying *copying, Dwarf_Die *root) {
    Dwarf_Lines *lines;
    size_t count, kept = 0;
    if (dwarf_getsrclines(root, &lines, &count) != 0 || count == 0)
        return true;
    if (JITSCOPE_ARRAY_RESERVE(&copying->tables->scratch, count) < 0)
        return false;
    struct jitscope_table_row *rows = copying->tables->scratch.items;
    for (size_t i = 0; i < count; i++) {
        struct jitscope_table_row row = read_row(copying->units->layout, dwarf_onesrcline(lines, i));
        kept -= kept > 0 && rows[kept - 1].address == row.address;
        if (kept == 0 || differs(&rows[kept - 1], &row))
            rows[kept++] = row;
    }
    copying->table->rows = jitscope_arena_copy(&copying->tables->arena, rows, kept * sizeof *rows);
    copying->table->row_count = copying->table->rows ? kept : 0;
    return copying->table->rows;
}

static bool copy(const struct copying *copying, Dwarf_Die *root) {
    return copy_files(copying, root) && copy_rows(copying, root);
}

/* libdw frees a table only with its whole session, and reaches a unit only through all those before it. So a
 * second session is shown a .debug_info that starts with this unit. */
static bool copy_in_own_session(const struct copying *copying, Dwarf_Die *root) {
    Elf *elf = copying->units->large->elf;
    Elf_Data *info = elf_getdata(jitscope_section_of_dwarf(elf, "info"), NULL);
    if (!info || (uintptr_t)root->addr - (uintptr_t)info->d_buf >= info->d_size)
        return copy(copying, root);
    const Elf_Data whole = *info;
    Dwarf_Off start = dwarf_dieoffset(root) - dwarf_cuoffset(root), root_offset = dwarf_cuoffset(root);
    info->d_buf = (char *)whole.d_buf + start;
    info->d_size -= start;
    Dwarf *session = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (session && copying->units->supplement)
        dwarf_setalt(session, copying->units->supplement);
    Dwarf_Die first;
    bool had_memory = !dwarf_offdie(session, root_offset, &first) || copy(copying, &first);
    dwarf_end(session);
    *info = whole;
    return had_memory;
}

/* The units that dwz makes share the tables of those that they came from. */
static uint64_t place_of(Dwarf_Die *root) {
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    return dwarf_formudata(dwarf_attr(root, DW_AT_stmt_list, &attribute), &offset) == 0
               ? jitscope_hash_u64((uintptr_t)dwarf_cu_getdwarf(root->cu)) + offset
               : (uintptr_t)root->addr;
}

const struct jitscope_line_table *jitscope_line_tables_find(struct jitscope_line_tables *tables,
                                                            struct jitscope_naming *naming,
                                                            const struct jitscope_units *units,
                                                            Dwarf_Die *root) {
    static const struct jitscope_line_table empty;
    uint64_t place = place_of(root);
    struct copying copying = {tables, naming, units, jitscope_table_get_pointer(&tables->by_place, place)};
    if (copying.table)
        return copying.table;
    copying.table = jitscope_arena_allocate(&tables->arena, 1, sizeof *copying.table);
    if (copying.table && (units->large->elf ? copy_in_own_session(&copying, root) : copy(&copying, root)) &&
        !naming->failed && jitscope_table_put(&tables->by_place, place, (uintptr_t)copying.table) == 0)
        return copying.table;
    naming->failed = true;
    return &empty;
}
