#include "object/line_tables.h"

#include <dwarf.h>

enum { ROWS_IN_BLOCK = 64 };

struct copying {
    struct jitscope_line_tables *tables;
    struct jitscope_naming *naming;
    const struct jitscope_units *units;
    struct jitscope_line_table *table;
};

void jitscope_line_tables_free(struct jitscope_line_tables *tables) {
    jitscope_table_free(&tables->by_place);
    jitscope_arena_free(&tables->arena);
    jitscope_buffer_free(&tables->rows);
    free(tables->blocks.items);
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

static bool pack(struct jitscope_line_tables *tables, size_t number, struct jitscope_table_row previous,
                 struct jitscope_table_row row) {
    if (number % ROWS_IN_BLOCK == 0) {
        struct jitscope_row_block *block = JITSCOPE_ARRAY_PUSH(&tables->blocks);
        if (!block)
            return false;
        *block = (struct jitscope_row_block){row.address, tables->rows.size};
        previous = (struct jitscope_table_row){0};
    }
    jitscope_buffer_uleb(&tables->rows, row.address - previous.address);
    jitscope_buffer_sleb(&tables->rows, (int64_t)row.line - previous.line);
    jitscope_buffer_uleb(&tables->rows, row.file);
    jitscope_buffer_uleb(&tables->rows, row.column);
    jitscope_buffer_uleb(&tables->rows, row.discriminator);
    return !tables->rows.failed;
}

/* Optimised code has several rows for most addresses, of which the last counts. */
static bool copy_rows(const struct copying *copying, Dwarf_Die *root) {
    struct jitscope_line_tables *tables = copying->tables;
    Dwarf_Lines *lines;
    size_t count, kept = 0;
    if (dwarf_getsrclines(root, &lines, &count) != 0 || count == 0)
        return true;
    jitscope_buffer_clear(&tables->rows);
    tables->blocks.count = 0;
    struct jitscope_table_row previous = {0};
    for (size_t i = 0; i < count; i++) {
        struct jitscope_table_row row = read_row(copying->units->layout, dwarf_onesrcline(lines, i));
        Dwarf_Addr next;
        if ((dwarf_lineaddr(dwarf_onesrcline(lines, i + 1), &next) == 0 && next == row.address) ||
            (kept > 0 && !differs(&previous, &row)))
            continue;
        if (!pack(tables, kept++, previous, row))
            return false;
        previous = row;
    }
    struct jitscope_line_table *table = copying->table;
    table->rows = jitscope_reader_over(
        jitscope_arena_copy(&tables->arena, tables->rows.data, tables->rows.size), tables->rows.size);
    table->blocks = jitscope_arena_copy(&tables->arena, tables->blocks.items,
                                        tables->blocks.count * sizeof *table->blocks);
    table->block_count = tables->blocks.count;
    return table->rows.data && table->blocks;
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

bool jitscope_row_cursor_next(struct jitscope_row_cursor *cursor) {
    if (jitscope_reader_left(&cursor->rest) == 0)
        return false;
    if (cursor->number++ % ROWS_IN_BLOCK == 0)
        cursor->row = (struct jitscope_table_row){0};
    cursor->row.address += jitscope_reader_uleb(&cursor->rest);
    cursor->row.line += (uint32_t)jitscope_reader_sleb(&cursor->rest);
    cursor->row.file = (uint32_t)jitscope_reader_uleb(&cursor->rest);
    cursor->row.column = (uint32_t)jitscope_reader_uleb(&cursor->rest);
    cursor->row.discriminator = (uint32_t)jitscope_reader_uleb(&cursor->rest);
    return true;
}

struct jitscope_row_cursor jitscope_line_table_seek(const struct jitscope_line_table *table,
                                                    uint64_t address) {
    size_t low = 0, high = table->block_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (table->blocks[middle].address <= address)
            low = middle;
        else
            high = middle;
    }
    struct jitscope_row_cursor ahead = {.rest = table->rows};
    jitscope_reader_bytes(&ahead.rest, table->block_count ? table->blocks[low].offset : 0);
    struct jitscope_row_cursor found = ahead;
    for (struct jitscope_row_cursor before = ahead;
         jitscope_row_cursor_next(&ahead) && ahead.row.address <= address; before = ahead)
        found = before;
    return found;
}
