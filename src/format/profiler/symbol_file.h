/* The ELF files that GDB's JIT interface takes: their section headers say where the code is. */
#ifndef JITSCOPE_FORMAT_PROFILER_SYMBOL_FILE_H
#define JITSCOPE_FORMAT_PROFILER_SYMBOL_FILE_H

#include <jitscope/jitscope.h>

#include "base/buffer.h"

/* An empty section of this name marks a file that was made from a description. */
#define JITSCOPE_SYMBOL_FILE_MARK ".jitscope"

/* Fills an empty buffer with a file that holds a function's symbols, DWARF and unwind data, but not its code.
 * Returns 0 or -ENOMEM. */
int jitscope_symbol_file_write(struct jitscope_buffer *file, const struct jitscope_code *code,
                               uint16_t machine);

/* Whether `jitscope_symbol_file_place` can make an image say where it was loaded. It cannot for one that was
 * linked for other addresses, since its symbols and DWARF would have to change too. */
bool jitscope_symbol_file_can_place(const struct jitscope_image *image);

/* Fills an empty buffer with a copy of the image that holds its load addresses. Returns 0 or -ENOMEM. */
int jitscope_symbol_file_place(struct jitscope_buffer *file, const struct jitscope_image *image);

#endif
