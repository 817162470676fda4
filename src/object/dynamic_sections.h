/* Section headers for a linked image that has none: one that sstrip cut, or one read back from a process.
 * What the dynamic loader needs is enough to find its exported symbols, its PLT slots and its unwind data. */
#ifndef JITSCOPE_OBJECT_DYNAMIC_SECTIONS_H
#define JITSCOPE_OBJECT_DYNAMIC_SECTIONS_H

#include "base/buffer.h"

/* Appends them to a 64-bit image; fails for any other file. `load_bias` is what a loader may have added to
 * the addresses in the dynamic segment. */
bool jitscope_dynamic_sections_add(struct jitscope_buffer *file, uint64_t load_bias);

#endif
