/* Each unit's files and line rows, copied out of libdw's far larger form when they are first needed. */
#ifndef JITSCOPE_OBJECT_LINE_TABLES_H
#define JITSCOPE_OBJECT_LINE_TABLES_H

#include "base/reader.h"
#include "object/naming.h"

/* It holds up to the next row's address. A line of 0 means that there is none. */
struct jitscope_table_row {
    uint64_t address;
    uint32_t file; /* an index in `files` */
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
};

/* Where the packed rows can be entered. */
struct jitscope_row_block {
    uint64_t address; /* of its first row */
    size_t offset;
};

struct jitscope_line_table {
    const char **files; /* each joined to the folder of the compilation, or NULL */
    size_t file_count;
    struct jitscope_reader rows; /* by address, each as its difference from the one before in its block */
    const struct jitscope_row_block *blocks;
    size_t block_count;
};

/* Zero it to start. */
struct jitscope_line_tables {
    struct jitscope_table by_place;
    struct jitscope_arena arena;
    /* Of the table that is being made. */
    struct jitscope_buffer rows;
    JITSCOPE_ARRAY(struct jitscope_row_block) blocks;
};

void jitscope_line_tables_free(struct jitscope_line_tables *tables);

/* The table of the unit with this root entry; an empty one if it has none. When memory runs out, `naming` has
 * failed. */
const struct jitscope_line_table *jitscope_line_tables_find(struct jitscope_line_tables *tables,
                                                            struct jitscope_naming *naming,
                                                            const struct jitscope_units *units,
                                                            Dwarf_Die *root);

struct jitscope_row_cursor {
    struct jitscope_table_row row;
    struct jitscope_reader rest;
    size_t number; /* of the next row */
};

/* Goes to just before the row in force at an address, or else the first row. */
struct jitscope_row_cursor jitscope_line_table_seek(const struct jitscope_line_table *table,
                                                    uint64_t address);
bool jitscope_row_cursor_next(struct jitscope_row_cursor *cursor);

#endif
