/* Makes the debug and unwind data of a relocatable object speak of its load addresses.
 *
 * libdwfl can relocate debug sections, but not the pc-relative fields of .eh_frame.
 */
#ifndef JITSCOPE_OBJECT_RELOCATION_H
#define JITSCOPE_OBJECT_RELOCATION_H

#include "object/layout.h"
#include "object/placement.h"

/* Writes the load addresses into the object's section headers. */
void jitscope_relocation_place(void *bytes, const struct jitscope_placement *placement);

/* Relocates the sections whose names begin with `prefix`, if the image is relocatable. Fails if that leaves
 * any of them wrong. */
bool jitscope_relocation_apply(const struct jitscope_layout *layout, const char *prefix);

#endif
