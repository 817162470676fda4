#include "profiler/report/annotation_source.h"

#include <inttypes.h>

#include "base/must.h"
#include "base/text.h"

enum { LINES_AROUND = 2, LINES_OF_A_DEFINITION = 60 };

static const struct jitscope_column columns[] = {
    {"Self", JITSCOPE_COLUMN_NUMBER, false},   {"Total", JITSCOPE_COLUMN_NUMBER, false},
    {"Line", JITSCOPE_COLUMN_NUMBER, false},   {"Source", JITSCOPE_COLUMN_WIDE, false},
    {"Spent on", JITSCOPE_COLUMN_TEXT, false},
};

void jitscope_annotation_add_share(struct jitscope_grid *grid, uint64_t part, uint64_t whole,
                                   bool highlighted) {
    if (part)
        jitscope_grid_share(grid, part, whole, highlighted);
    else
        jitscope_grid_skip(grid, 1);
}

static void add_row(struct jitscope_grid *grid, struct jitscope_annotation *annotation,
                    const struct jitscope_row *row) {
    const char *text =
        row->line ? jitscope_sources_line(&annotation->sources, row->file, row->line) : "[no line]";
    if (!text && !row->total)
        return;
    jitscope_annotation_add_share(grid, row->self, annotation->row.total, true);
    jitscope_annotation_add_share(grid, row->total, annotation->row.total, false);
    jitscope_grid_count(grid, row->line);
    jitscope_grid_text(grid, row->total ? JITSCOPE_STYLE_PLAIN : JITSCOPE_STYLE_FAINT, text ? text : "");
    /* A stray sample would be said to be all of one thing. */
    bool has_weight = jitscope_percent(row->self, annotation->row.total) >= 1;
    char *spent_on = has_weight ? jitscope_spending_describe(&annotation->spending, row) : NULL;
    jitscope_grid_text(grid, JITSCOPE_STYLE_SOURCE, spent_on ? spent_on : "");
    free(spent_on);
}

/* The rows are those of one file. */
static void add_lines(struct jitscope_grid *grid, struct jitscope_annotation *annotation,
                      const struct jitscope_row *rows, size_t count) {
    uint64_t next = 1;
    for (size_t i = 0; i < count; i++) {
        uint64_t end = (uint64_t)rows[i].line + LINES_AROUND + 1;
        if (i + 1 < count)
            end = JITSCOPE_MIN(end, rows[i + 1].line);
        if (next + LINES_AROUND + 1 < rows[i].line) {
            next = rows[i].line - LINES_AROUND;
            if (i && *rows->file && !jitscope_sources_open(&annotation->sources, rows->file)->problem)
                jitscope_grid_skip(grid, grid->column_count);
        }
        for (; next < end; next++)
            add_row(grid, annotation,
                    next == rows[i].line
                        ? &rows[i]
                        : &(struct jitscope_row){.file = rows->file, .line = (uint32_t)next});
    }
}

static void add_span(struct jitscope_grid *grid, struct jitscope_annotation *annotation,
                     const struct jitscope_source_span *span) {
    uint32_t last = span->last_line;
    if (!annotation->options->whole && last - span->first_line > LINES_OF_A_DEFINITION)
        last = span->first_line + LINES_OF_A_DEFINITION - 1;
    for (uint32_t line = span->first_line; line <= last; line++)
        add_row(grid, annotation, &(struct jitscope_row){.file = span->file, .line = line});
    if (last == span->last_line)
        return;
    jitscope_grid_skip(grid, 3);
    jitscope_grid_format(grid, JITSCOPE_STYLE_FAINT,
                         JITSCOPE_ELLIPSIS " %" PRIu32 " more lines (--all shows them)",
                         span->last_line - last);
    jitscope_grid_end_row(grid);
}

static void print_table(struct jitscope_grid *grid, const char *file,
                        const struct jitscope_terminal *terminal) {
    fputc('\n', terminal->stream);
    jitscope_terminal_say(terminal, JITSCOPE_STYLE_HEADING, "%s, in shares of the function's total", file);
    jitscope_grid_finish(grid, terminal);
}

static void print_without_lines(struct jitscope_annotation *annotation,
                                const struct jitscope_terminal *terminal) {
    const jitscope_source_spans *spans = &annotation->spans;
    if (spans->count) {
        struct jitscope_grid grid = JITSCOPE_GRID_OF(columns);
        for (size_t i = 0; i < spans->count; i++) {
            add_span(&grid, annotation, &spans->items[i]);
            jitscope_grid_skip(&grid, grid.column_count);
        }
        for (size_t i = 0; i < annotation->lines.count; i++)
            add_row(&grid, annotation, &annotation->lines.items[i]);
        print_table(&grid, jitscope_sources_open(&annotation->sources, spans->items[0].file)->path, terminal);
    }
    if (annotation->lines.count)
        jitscope_terminal_say(terminal, JITSCOPE_STYLE_FAINT, "Its samples have no line numbers.%s",
                              spans->count && !annotation->row.line ? " Its text was found by its name."
                                                                    : "");
}

void jitscope_annotation_print_source(struct jitscope_annotation *annotation,
                                      const struct jitscope_terminal *terminal) {
    const struct jitscope_row *rows = annotation->lines.items;
    size_t numbered = 0;
    while (numbered < annotation->lines.count && rows[numbered].line)
        numbered++;
    if (!numbered)
        print_without_lines(annotation, terminal);
    for (size_t first = 0, end = 0; first < numbered; first = end) {
        while (end < numbered && rows[end].file == rows[first].file)
            end++;
        struct jitscope_grid grid = JITSCOPE_GRID_OF(columns);
        add_lines(&grid, annotation, rows + first, end - first);
        for (size_t i = numbered; end == numbered && i < annotation->lines.count; i++)
            add_row(&grid, annotation, &rows[i]);
        print_table(&grid, *rows[first].file ? rows[first].file : "Lines of an unnamed file", terminal);
    }
}

void jitscope_annotation_print_source_notes(const struct jitscope_annotation *annotation,
                                            const struct jitscope_terminal *terminal) {
    for (size_t i = 0; i < annotation->sources.texts.count; i++) {
        const struct jitscope_source_text *text = annotation->sources.texts.items[i];
        if (text->problem)
            jitscope_terminal_say(terminal, JITSCOPE_STYLE_WARM, "%s %s, so its text is not shown.",
                                  text->file, text->problem);
        else if (text->caveat)
            jitscope_terminal_say(terminal, JITSCOPE_STYLE_WARM, "%s %s. It is that of %s.", text->file,
                                  text->caveat, text->path);
    }
}
