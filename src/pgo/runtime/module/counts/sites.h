/* A module's value sites, of which there are two implementations.
 *
 * nodes.c needs nothing of the system, and defines these calls and those that record a value as weak symbols.
 * It comes first in the archive, so it is the one that instrumented code asks the linker for. threaded.c is
 * faster and has no fixed pool. Its definitions are strong, and win in any link that writes files.
 */
#ifndef JITSCOPE_PGO_RUNTIME_MODULE_COUNTS_SITES_H
#define JITSCOPE_PGO_RUNTIME_MODULE_COUNTS_SITES_H

#include "pgo/runtime/module/counts/sections.h"

void jitscope_module_sites_reset(const struct jitscope_sections *sections);

/* The most values that jitscope_module_sites_write() can ever write. A program may ask for the size of its
 * buffer once, and fill it many times. */
uint64_t jitscope_module_sites_room(const struct jitscope_sections *sections);

/* Writes the value data of a buffer, without allocating. */
void jitscope_module_sites_write(const struct jitscope_sections *sections,
                                 struct jitscope_byte_stream *stream);

#endif
