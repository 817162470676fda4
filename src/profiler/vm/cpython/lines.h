/* Decodes a code object's table of lines, in any of its three formats. */
#ifndef JITSCOPE_PROFILER_VM_CPYTHON_LINES_H
#define JITSCOPE_PROFILER_VM_CPYTHON_LINES_H

#include <jitscope/code.h>

#include "base/array.h"
#include "base/reader.h"

struct jitscope_cpython_lines {
    JITSCOPE_ARRAY(struct jitscope_line) rows; /* with offsets in code units */
    uint32_t unit_count;                       /* more than any row's offset */
};

/* `minor` is that of Python's version. Code past a fault in the table has no line. Free the rows' items. */
struct jitscope_cpython_lines jitscope_cpython_lines_decode(unsigned minor, struct jitscope_reader table,
                                                            uint32_t first_line);

#endif
