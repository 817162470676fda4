/* Gives each load of a jitdump its line rows. */
#ifndef JITSCOPE_PROFILER_SOURCES_DUMP_LINES_H
#define JITSCOPE_PROFILER_SOURCES_DUMP_LINES_H

#include "base/array.h"
#include "base/table.h"
#include "format/profiler/jitdump.h"
#include "object/compiler_info.h"
#include "profiler/vm/dump.h"

/* Some producers add 0x40 to the address of every row, to suit an old perf. */
enum jitscope_line_bias {
    JITSCOPE_BIAS_UNKNOWN,
    JITSCOPE_BIAS_PRESENT,
    JITSCOPE_BIAS_ABSENT,
};

struct jitscope_dump_lines {
    enum jitscope_line_bias bias;
    struct jitscope_vm_dump producer;
    struct jitscope_waiting_rows *latest;
    struct jitscope_table earlier; /* rows still waiting for their load, by address */
    JITSCOPE_ARRAY(struct jitscope_jitdump_row) raw_rows;
    JITSCOPE_ARRAY(struct jitscope_line) rows;
    JITSCOPE_ARRAY(uint32_t) origins; /* for each of `rows`, its index in `raw_rows` */
    JITSCOPE_ARRAY(struct jitscope_discriminator_row) discriminators;
    struct jitscope_compiler_info info;
};

void jitscope_dump_lines_init(struct jitscope_dump_lines *lines, const struct jitscope_jitdump_header *header,
                              const char *path);
void jitscope_dump_lines_free(struct jitscope_dump_lines *lines);

/* Keeps a copy of a lines record until its load comes. */
void jitscope_dump_lines_hold(struct jitscope_dump_lines *lines, const struct jitscope_jitdump_lines *record);

/* Sets the rows and the file of a function with one range, and returns its discriminators or NULL. All
 * last until the next call. */
const struct jitscope_compiler_info *jitscope_dump_lines_attach(struct jitscope_dump_lines *lines,
                                                                struct jitscope_code *code);

#endif
