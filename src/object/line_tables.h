/* Each unit's files and line rows, copied out of libdw's far larger form when they are first needed. */
#ifndef JITSCOPE_OBJECT_LINE_TABLES_H
#define JITSCOPE_OBJECT_LINE_TABLES_H

#include "object/naming.h"

/* It holds up to the next row's address. A line of 0 means that there is none. */
struct jitscope_table_row {
    uint64_t address;
    uint32_t file; /* an index in `files` */
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
};

struct jitscope_line_table {
    const char **files; /* each joined to the folder of the compilation, or NULL */
    size_t file_count;
    const struct jitscope_table_row *rows; /* by address */
    size_t row_count;
};

/* Zero it to start. */
struct jitscope_line_tables {
    struct jitscope_table by_place;
    struct jitscope_arena arena;
    JITSCOPE_ARRAY(struct jitscope_table_row) scratch;
};

void jitscope_line_tables_free(struct jitscope_line_tables *tables);

/* The table of the unit with this root entry; an empty one if it has none. When memory runs out, `naming` has
 * failed. */
const struct jitscope_line_table *jitscope_line_tables_find(struct jitscope_line_tables *tables,
                                                            struct jitscope_naming *naming,
                                                            const struct jitscope_units *units,
                                                            Dwarf_Die *root);

#endif
