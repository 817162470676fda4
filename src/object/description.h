/* Builds a `struct jitscope_code` from DWARF, in memory that is reused for the next function. Zero it to
 * start. */
#ifndef JITSCOPE_OBJECT_DESCRIPTION_H
#define JITSCOPE_OBJECT_DESCRIPTION_H

#include <jitscope/code.h>

#include "object/compiler_info.h"
#include "object/line_tables.h"

/* Code that belongs to an inlined call, as offsets of line rows. */
struct jitscope_inlined_span {
    uint32_t start;
    uint32_t end;
    uint32_t call;
};

struct jitscope_description {
    struct jitscope_code code;
    struct jitscope_compiler_info info;
    struct jitscope_naming naming;
    struct jitscope_line_tables line_tables;
    JITSCOPE_ARRAY(struct jitscope_range) ranges;
    JITSCOPE_ARRAY(struct jitscope_inline_call) calls;
    JITSCOPE_ARRAY(struct jitscope_call_info) call_infos;
    JITSCOPE_ARRAY(struct jitscope_discriminator_row) discriminators;
    JITSCOPE_ARRAY(struct jitscope_inlined_span) inlined; /* callers first */
    JITSCOPE_ARRAY(struct jitscope_line) table_rows; /* the line table's, before inlined calls split them */
    JITSCOPE_ARRAY(struct jitscope_line) rows;
};

void jitscope_description_free(struct jitscope_description *description);
void jitscope_description_begin(struct jitscope_description *description);

/* These return 0 or -ENOMEM. */
int jitscope_description_add_range(struct jitscope_description *description,
                                   const struct jitscope_layout *layout, struct jitscope_interval span);

/* Adds a function's name, definition, ranges and inlined calls. */
int jitscope_description_add_function(struct jitscope_description *description,
                                      const struct jitscope_units *units, const struct jitscope_unit *unit,
                                      Dwarf_Die *function);

/* Adds line rows for the ranges and inlined calls so far. */
int jitscope_description_add_lines(struct jitscope_description *description,
                                   const struct jitscope_units *units, struct jitscope_unit *unit);

/* Points `code` and `info` at the arrays, and moves its ranges by `bias`. */
int jitscope_description_finish(struct jitscope_description *description, uint64_t bias);

#endif
