/* Merges a unit's line table with a function's inlined calls into the rows of its description. */
#include <errno.h>

#include "object/description.h"

static struct jitscope_line line_of(const struct jitscope_line_table *table,
                                    const struct jitscope_table_row *row) {
    const char *file = row->line && row->file < table->file_count ? table->files[row->file] : NULL;
    return (struct jitscope_line){.line = row->line, .column = row->column, .file = file};
}

static int add_table_row(struct jitscope_description *description, struct jitscope_line row,
                         uint64_t offset) {
    struct jitscope_line *added = JITSCOPE_ARRAY_PUSH(&description->table_rows);
    if (!added)
        return -ENOMEM;
    *added = row;
    added->offset = offset;
    return 0;
}

/* Most rows have none, so only the changes are kept. */
static int add_discriminator(struct jitscope_description *description, uint32_t discriminator,
                             uint64_t offset) {
    size_t count = description->discriminators.count;
    if (discriminator == (count ? description->discriminators.items[count - 1].discriminator : 0))
        return 0;
    struct jitscope_discriminator_row *row = JITSCOPE_ARRAY_PUSH(&description->discriminators);
    if (!row)
        return -ENOMEM;
    *row = (struct jitscope_discriminator_row){offset, discriminator};
    return 0;
}

static int add_table_rows(struct jitscope_description *description, const struct jitscope_line_table *table) {
    uint64_t offset = 0;
    for (size_t i = 0; table->block_count > 0 && i < description->ranges.count; i++) {
        const struct jitscope_range *range = &description->ranges.items[i];
        /* The previous range's last row must not run on into this one. */
        int result = add_table_row(description, (struct jitscope_line){0}, offset);
        if (result == 0)
            result = add_discriminator(description, 0, offset);
        for (struct jitscope_row_cursor cursor = jitscope_line_table_seek(table, range->address);
             result == 0 && jitscope_row_cursor_next(&cursor);) {
            const struct jitscope_table_row *source = &cursor.row;
            uint64_t distance = JITSCOPE_MAX(source->address, range->address) - range->address;
            if (distance >= range->size)
                break;
            result = add_table_row(description, line_of(table, source), offset + distance);
            if (result == 0)
                result = add_discriminator(description, source->discriminator, offset + distance);
        }
        if (result < 0)
            return result;
        offset += range->size;
    }
    return 0;
}

static int compare_rows(const void *left, const void *right) {
    const struct jitscope_line *a = left, *b = right;
    return JITSCOPE_COMPARE(a->offset, b->offset);
}

/* Makes one row for each offset at which the line or the inlined call may change, and gives it its line. */
static int split_rows(struct jitscope_description *description) {
    size_t count = 0, table_count = description->table_rows.count;
    if (JITSCOPE_ARRAY_RESERVE(&description->rows, table_count + 2 * description->inlined.count) < 0)
        return -ENOMEM;
    struct jitscope_line *rows = description->rows.items, *table = description->table_rows.items;
    for (size_t i = 0; i < table_count; i++)
        rows[count++].offset = table[i].offset;
    for (size_t i = 0; i < description->inlined.count; i++) {
        rows[count++].offset = description->inlined.items[i].start;
        rows[count++].offset = description->inlined.items[i].end;
    }
    description->rows.count = count;
    JITSCOPE_ARRAY_SORT(&description->rows, compare_rows);

    size_t kept = 0, passed = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t offset = rows[i].offset;
        if (kept > 0 && rows[kept - 1].offset == offset)
            continue;
        while (passed < table_count && table[passed].offset <= offset)
            passed++;
        rows[kept] = passed ? table[passed - 1] : (struct jitscope_line){0};
        rows[kept++].offset = offset;
    }
    description->rows.count = kept;
    return 0;
}

/* A call comes after its caller, so the innermost is the last to mark a row. */
static void mark_inlined_rows(struct jitscope_description *description) {
    struct jitscope_line *rows = description->rows.items;
    size_t count = description->rows.count;
    /* Only calls that overlap without nesting can use this up. */
    size_t marks_left = count * JITSCOPE_MAX_ENTRY_DEPTH;
    for (size_t i = 0; i < description->inlined.count; i++) {
        const struct jitscope_inlined_span *span = &description->inlined.items[i];
        struct jitscope_line key = {.offset = span->start};
        struct jitscope_line *row = bsearch(&key, rows, count, sizeof *rows, compare_rows);
        for (; row < rows + count && row->offset < span->end && marks_left > 0; row++, marks_left--)
            row->inline_call = span->call;
    }
}

static bool say_the_same(const struct jitscope_line *a, const struct jitscope_line *b) {
    return a->line == b->line && a->column == b->column && a->inline_call == b->inline_call &&
           a->file == b->file;
}

static void drop_idle_rows(struct jitscope_description *description) {
    uint64_t size = 0;
    for (size_t i = 0; i < description->ranges.count; i++)
        size += description->ranges.items[i].size;
    struct jitscope_line *rows = description->rows.items, previous = {0};
    size_t kept = 0;
    for (size_t i = 0; i < description->rows.count && rows[i].offset < size; i++)
        if (!say_the_same(&rows[i], &previous))
            previous = rows[kept++] = rows[i];
    description->rows.count = kept;
}

int jitscope_description_add_lines(struct jitscope_description *description,
                                   const struct jitscope_units *units, struct jitscope_unit *unit) {
    const struct jitscope_line_table *table =
        jitscope_line_tables_find(&description->line_tables, &description->naming, units, &unit->entry);
    if (add_table_rows(description, table) < 0 || split_rows(description) < 0)
        return -ENOMEM;
    mark_inlined_rows(description);
    drop_idle_rows(description);
    return 0;
}
