/* Joins a skeleton unit to the rest of it.
 *
 * libdw does that only for a plain .dwo file, at the path that the skeleton gives. So the rest is copied to
 * such a file in memory, and libdw gets a new skeleton that leads there and shares the binary's sections.
 */
#ifndef JITSCOPE_OBJECT_SPLIT_UNIT_H
#define JITSCOPE_OBJECT_SPLIT_UNIT_H

#include "object/split_file.h"

/* Zero it to start. */
struct jitscope_split_unit {
    struct jitscope_buffer file; /* of the new skeleton */
    Elf *elf;
    Dwarf *dwarf;
};

bool jitscope_split_unit_is_skeleton(Dwarf_Die *entry);

/* Makes `*skeleton` the new skeleton, which has the unit's lines, and gives the root of the rest. Fails, with
 * the lines still there, if the rest is not found. */
bool jitscope_split_unit_join(struct jitscope_split_unit *unit, struct jitscope_split_files *files,
                              Dwarf_Die *skeleton, Dwarf_Die *root_out);
void jitscope_split_unit_free(struct jitscope_split_unit *unit);

#endif
