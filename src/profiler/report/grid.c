#include "profiler/report/grid.h"

#include <stdarg.h>

#include "base/must.h"
#include "base/text.h"
#include "profiler/model/sample.h"

enum {
    GAP = 2,
    WIDE_FACTOR = 3,
    COMFORTABLE_WIDTH = 22, /* optional columns go before a text gets narrower than this */
    WIDEST_PADDING = 64,    /* in a pipe, a longer text pushes on the rest of its own row alone */
    LONGEST_NUMBER = 24,    /* with its suffix */
};

/* Ends the cell whose text has been appended from `start` on. */
static void end_cell(struct jitscope_grid *grid, enum jitscope_style style, size_t start, size_t width) {
    jitscope_buffer_u8(&grid->texts, 0);
    if (grid->texts.failed)
        jitscope_must_give_up();
    JITSCOPE_MUST_APPEND(&grid->cells, (struct jitscope_grid_cell){start, (uint32_t)width, style});
}

static void add_plain(struct jitscope_grid *grid, enum jitscope_style style, const char *text, size_t size) {
    jitscope_buffer_bytes(&grid->texts, text, size);
    end_cell(grid, style, grid->texts.size - size, size);
}

void jitscope_grid_text(struct jitscope_grid *grid, enum jitscope_style style, const char *text) {
    size_t plain = jitscope_text_plain_span(text), start = grid->texts.size;
    if (!text[plain]) {
        add_plain(grid, style, text, plain);
        return;
    }
    jitscope_text_append_printable(&grid->texts, text);
    end_cell(grid, style, start,
             grid->texts.failed ? 0 : jitscope_terminal_measure((const char *)grid->texts.data + start));
}

void jitscope_grid_format(struct jitscope_grid *grid, enum jitscope_style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    jitscope_buffer_clear(&grid->scratch);
    jitscope_buffer_vprintf(&grid->scratch, format, arguments);
    va_end(arguments);
    jitscope_grid_text(grid, style, jitscope_must_have(grid->scratch.failed ? NULL : grid->scratch.data));
}

void jitscope_grid_skip(struct jitscope_grid *grid, size_t count) {
    while (count--)
        JITSCOPE_MUST_APPEND(&grid->cells, (struct jitscope_grid_cell){0});
}

/* printf would take most of a long table's time. */
static void add_number(struct jitscope_grid *grid, enum jitscope_style style, uint64_t number,
                       const char *suffix, size_t suffix_size) {
    char text[LONGEST_NUMBER], *start = text + sizeof text - suffix_size;
    memcpy(start, suffix, suffix_size);
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    add_plain(grid, style, start, (size_t)(text + sizeof text - start));
}

void jitscope_grid_number(struct jitscope_grid *grid, uint64_t number) {
    add_number(grid, JITSCOPE_STYLE_PLAIN, number, "", 0);
}

void jitscope_grid_numbered(struct jitscope_grid *grid, enum jitscope_style style, const char *text,
                            uint64_t number) {
    jitscope_grid_text(grid, style, text);
    struct jitscope_grid_cell start = grid->cells.items[--grid->cells.count];
    grid->texts.data[grid->texts.size - 1] = ':';
    add_number(grid, style, number, "", 0);
    struct jitscope_grid_cell *cell = &grid->cells.items[grid->cells.count - 1];
    *cell = (struct jitscope_grid_cell){start.text, start.width + 1 + cell->width, style};
}

void jitscope_grid_count(struct jitscope_grid *grid, uint64_t count) {
    if (count)
        jitscope_grid_number(grid, count);
    else
        jitscope_grid_skip(grid, 1);
}

void jitscope_grid_share(struct jitscope_grid *grid, uint64_t part, uint64_t whole, bool highlighted) {
    double percent = jitscope_percent(part, whole);
    enum jitscope_style style = highlighted ? jitscope_style_of_share(percent) : JITSCOPE_STYLE_PLAIN;
    uint64_t tenths = (uint64_t)(percent * 10 + 0.5);
    const char fraction[] = {'.', (char)('0' + tenths % 10), '%'};
    if (part && !tenths)
        jitscope_grid_text(grid, style, "<0.1%");
    else
        add_number(grid, style, tenths / 10, fraction, sizeof fraction);
}

void jitscope_grid_end_row(struct jitscope_grid *grid) {
    while (grid->cells.count % grid->column_count)
        jitscope_grid_skip(grid, 1);
}

static size_t capped(const struct jitscope_column *column, size_t width, size_t cap) {
    if (column->kind == JITSCOPE_COLUMN_NUMBER || column->kind == JITSCOPE_COLUMN_WORD)
        return width;
    return JITSCOPE_MIN(width, column->kind == JITSCOPE_COLUMN_WIDE ? cap * WIDE_FACTOR : cap);
}

/* The width of a row if no text is wider than `cap`. */
static size_t row_width(const struct jitscope_grid *grid, const size_t *widths, size_t cap) {
    size_t sum = 0;
    for (size_t i = 0; i < grid->column_count; i++)
        if (widths[i])
            sum += (sum ? GAP : 0) + capped(&grid->columns[i], widths[i], cap);
    return sum;
}

/* The width of each column; 0 for one that is left out. */
static size_t *lay_out(const struct jitscope_grid *grid, size_t available) {
    size_t *widths = jitscope_must_allocate(grid->column_count, sizeof *widths);
    for (size_t i = 0, column = 0; i < grid->cells.count; i++) {
        widths[column] = JITSCOPE_MAX(widths[column], grid->cells.items[i].width);
        column = column + 1 < grid->column_count ? column + 1 : 0;
    }
    for (size_t i = 0; i < grid->column_count; i++)
        if (widths[i])
            widths[i] = JITSCOPE_MAX(widths[i], strlen(grid->columns[i].title));

    for (size_t i = grid->column_count; i-- && row_width(grid, widths, COMFORTABLE_WIDTH) > available;)
        if (grid->columns[i].optional)
            widths[i] = 0;
    size_t cap = available == JITSCOPE_ANY_WIDTH
                     ? WIDEST_PADDING
                     : JITSCOPE_MIN(available, row_width(grid, widths, available));
    while (cap > 1 && row_width(grid, widths, cap) > available)
        cap--;
    for (size_t i = 0; i < grid->column_count; i++)
        widths[i] = capped(&grid->columns[i], widths[i], cap);
    return widths;
}

struct line {
    const struct jitscope_terminal *terminal;
    size_t used;
    size_t owed; /* spaces that are printed only if more text follows */
};

/* Prints the part of `text` that starts `skipped` cells in and is at most `room` cells wide, with an ellipsis
 * for each end that is lost. Returns its width. */
static size_t print_part(const struct jitscope_terminal *terminal, enum jitscope_style style,
                         const char *text, size_t skipped, size_t room) {
    char *part = jitscope_must_format("%s%s", skipped ? JITSCOPE_ELLIPSIS : "",
                                      text + jitscope_terminal_fit(text, skipped));
    bool fits = jitscope_terminal_measure(part) <= room;
    part[jitscope_terminal_fit(part, room - !fits)] = 0;
    jitscope_terminal_write(terminal, style, part, strlen(part));
    if (!fits)
        jitscope_terminal_write(terminal, style, JITSCOPE_ELLIPSIS, strlen(JITSCOPE_ELLIPSIS));
    size_t width = jitscope_terminal_measure(part) + !fits;
    free(part);
    return width;
}

/* How many cells a text that is too wide loses at its start. A path is told apart by its end, and a name with
 * scopes by what comes just before its arguments. */
static size_t cells_to_skip(enum jitscope_column_kind kind, const char *text, size_t width, size_t room) {
    if (kind == JITSCOPE_COLUMN_PATH)
        return width - room + 1;
    bool has_scopes = strstr(text, "::") || (strchr(text, '.') && !strchr(text, ' '));
    if (kind != JITSCOPE_COLUMN_TEXT || !has_scopes)
        return 0;
    const char *arguments = text + strcspn(text, "(<");
    while (*arguments && (arguments == text || strchr(":.", arguments[-1])))
        arguments += 1 + strcspn(arguments + 1, "(<");
    size_t stem = width - jitscope_terminal_measure(arguments) + (*arguments != 0);
    return stem > room ? stem - room + 1 : 0;
}

static void print_cell(struct line *line, enum jitscope_column_kind kind, size_t room, const char *text,
                       size_t width, enum jitscope_style style) {
    const struct jitscope_terminal *terminal = line->terminal;
    size_t padding = room > width ? room - width : 0;
    if (kind == JITSCOPE_COLUMN_NUMBER) {
        line->owed += padding;
        padding = 0;
    }
    if (width && line->used + line->owed < terminal->width) {
        line->used += line->owed;
        for (; line->owed; line->owed--)
            putc_unlocked(' ', terminal->stream);
        room =
            terminal->width == JITSCOPE_ANY_WIDTH ? width : JITSCOPE_MIN(room, terminal->width - line->used);
        size_t printed = width;
        if (width <= room)
            jitscope_terminal_write(terminal, style, text, strlen(text));
        else
            printed = print_part(terminal, style, text, cells_to_skip(kind, text, width, room), room);
        line->used += printed;
        padding += JITSCOPE_MIN(width, room) - printed;
    }
    line->owed += padding + GAP;
}

/* Prints the titles if `cells` is NULL. */
static void print_row(const struct jitscope_grid *grid, const struct jitscope_terminal *terminal,
                      const size_t *widths, const struct jitscope_grid_cell *cells) {
    struct line line = {.terminal = terminal};
    for (size_t i = 0; i < grid->column_count; i++) {
        const struct jitscope_column *column = &grid->columns[i];
        if (widths[i] && cells)
            print_cell(&line, column->kind, widths[i], (const char *)grid->texts.data + cells[i].text,
                       cells[i].width, cells[i].style);
        else if (widths[i])
            print_cell(&line, column->kind, widths[i], column->title, strlen(column->title),
                       JITSCOPE_STYLE_HEADING);
    }
    putc_unlocked('\n', terminal->stream);
}

void jitscope_grid_finish(struct jitscope_grid *grid, const struct jitscope_terminal *terminal) {
    size_t *widths = lay_out(grid, terminal->width);
    if (grid->cells.count)
        print_row(grid, terminal, widths, NULL);
    for (size_t first = 0; first < grid->cells.count; first += grid->column_count)
        print_row(grid, terminal, widths, &grid->cells.items[first]);
    free(widths);
    free(grid->cells.items);
    jitscope_buffer_free(&grid->texts);
    jitscope_buffer_free(&grid->scratch);
}
