/* Applies source maps to the bodies that VMs' readers found, as those are put in the recording.
 * docs/source-maps.md says what a user sees.
 *
 * A reader only copies a script that names a map (vm/script.h). All the rest is done here, on the resolver's
 * thread, when a sample first reaches the script.
 *
 *   mapped_script.h   reads the map (data_url.h, map.h), and checks that it is the script's (fit.h)
 *   originals.h       finds the files that it names
 *   definitions.h     finds a function there, with a little of the language: tokens.h, heads.h and names.h
 *   translation.h     rewrites a body's names, lines and inlined calls
 *   troubles.h        words the notes
 */
#ifndef JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_SOURCE_MAPS_H
#define JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_SOURCE_MAPS_H

#include "profiler/resolve/source_maps/translation.h"
#include "profiler/resolve/source_maps/troubles.h"

/* Zero it to start. All processes share one, since workers and their like run the same scripts. */
struct jitscope_source_maps {
    struct jitscope_table by_text;                       /* the mapped scripts */
    JITSCOPE_ARRAY(struct jitscope_vm_script *) scripts; /* that point to those */
    size_t footprint;
    uint64_t sweep_count;
    struct jitscope_map_troubles troubles;
    uint64_t total_weight;
};

/* Writes the notes, and frees all. */
void jitscope_source_maps_finish(struct jitscope_source_maps *maps, struct jitscope_writer *writer);

/* For any description. The result is to be freed before the next sweep. */
struct jitscope_translation jitscope_source_maps_translate(struct jitscope_source_maps *maps,
                                                           const struct jitscope_vm_description *description);

/* Counts a sample on the CPU. `frame` is its innermost in the program's own code, or has no body. */
void jitscope_source_maps_count(struct jitscope_source_maps *maps, struct jitscope_vm_frame frame,
                                uint64_t weight);

/* Forgets some of the maps that no script needs any longer. */
void jitscope_source_maps_sweep(struct jitscope_source_maps *maps);

#endif
