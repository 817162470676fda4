/* Finds a variable of a binary, so that it can be read from a process that has the binary mapped. */
#ifndef JITSCOPE_OBJECT_VARIABLE_H
#define JITSCOPE_OBJECT_VARIABLE_H

#include "object/image.h"

/* Profilers hear only of executable mappings, so a variable is placed by its distance from code. */
struct jitscope_variable {
    uint64_t anchor;   /* the file offset of the binary's first code */
    uint64_t distance; /* in memory, from there to the variable; it may wrap */
};

/* Looks in a 64-bit binary's own symbol tables, local symbols included, for a variable of this name and size.
 * It builds no index and reads no DWARF. */
bool jitscope_elf_find_variable(struct jitscope_elf *image, const char *name, uint64_t size,
                                struct jitscope_variable *variable_out);

#endif
