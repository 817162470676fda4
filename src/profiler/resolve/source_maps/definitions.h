/* Finds the original of a function in a script: its name, and where it is defined.
 *
 * A map knows only places, and the one nearest to a function is often that of a parameter or a neighbour. So
 * only a segment that starts exactly at a token of the function's head counts. It must lead to a head in the
 * original, and the name and the place are read there. Without the original's text, the name is spelled from
 * the map's names for the tokens that make it up in the script.
 */
#ifndef JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_DEFINITIONS_H
#define JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_DEFINITIONS_H

#include "profiler/resolve/source_maps/mapped_script.h"

struct jitscope_map_definition {
    char *name;                      /* to be freed; NULL if the VM's name for it stands */
    uint32_t source;                 /* 0 if it has no original: a tool wrote it */
    struct jitscope_map_place place; /* in that source, of its parameters if they were found */
    bool has_mapped_code;            /* as the function around a bundle has, which has no original */
};

/* For a script whose map is usable. */
struct jitscope_map_definition jitscope_map_definition_find(struct jitscope_mapped_script *mapped,
                                                            uint32_t start, uint32_t end,
                                                            const char *vm_name);

#endif
