/* A table of text that fits the terminal. Columns in which every cell is empty are left out. */
#ifndef JITSCOPE_PROFILER_REPORT_GRID_H
#define JITSCOPE_PROFILER_REPORT_GRID_H

#include "base/array.h"
#include "base/buffer.h"
#include "profiler/report/terminal.h"

enum jitscope_column_kind {
    JITSCOPE_COLUMN_NUMBER, /* aligned right, and never shortened */
    JITSCOPE_COLUMN_WORD,   /* never shortened */
    JITSCOPE_COLUMN_TEXT,   /* may lose its end */
    JITSCOPE_COLUMN_WIDE,   /* the same, but gets three times the room of other texts */
    JITSCOPE_COLUMN_PATH,   /* may lose its start */
};

struct jitscope_column {
    const char *title;
    enum jitscope_column_kind kind;
    bool optional; /* goes when the terminal is too narrow, from the right */
};

struct jitscope_grid_cell {
    size_t text; /* an offset in `texts` */
    uint32_t width;
    enum jitscope_style style;
};

struct jitscope_grid {
    const struct jitscope_column *columns;
    size_t column_count;
    JITSCOPE_ARRAY(struct jitscope_grid_cell) cells;
    struct jitscope_buffer texts;
    struct jitscope_buffer scratch;
};

#define JITSCOPE_GRID_OF(list)                                                                               \
    ((struct jitscope_grid){.columns = (list), .column_count = JITSCOPE_COUNT_OF(list)})

/* Cells are added row by row. Their text may hold any bytes. */
void jitscope_grid_text(struct jitscope_grid *grid, enum jitscope_style style, const char *text);
__attribute__((format(printf, 3, 4))) void
jitscope_grid_format(struct jitscope_grid *grid, enum jitscope_style style, const char *format, ...);
/* TEXT:NUMBER, as for a line of a file. */
void jitscope_grid_numbered(struct jitscope_grid *grid, enum jitscope_style style, const char *text,
                            uint64_t number);
void jitscope_grid_skip(struct jitscope_grid *grid, size_t count);
void jitscope_grid_number(struct jitscope_grid *grid, uint64_t number);
/* The same, but empty for 0. */
void jitscope_grid_count(struct jitscope_grid *grid, uint64_t count);
/* A percentage; a large one is coloured if `highlighted`. */
void jitscope_grid_share(struct jitscope_grid *grid, uint64_t part, uint64_t whole, bool highlighted);
/* Leaves the rest of the row empty. */
void jitscope_grid_end_row(struct jitscope_grid *grid);

/* Prints the grid, if it has rows, and frees it. */
void jitscope_grid_finish(struct jitscope_grid *grid, const struct jitscope_terminal *terminal);

#endif
