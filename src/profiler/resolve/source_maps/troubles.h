/* Adds up the time in scripts whose maps could not be used, and in originals that have changed.
 *
 * Many packages name maps that they do not ship, so only what had noticeable time is worth a note.
 */
#ifndef JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_TROUBLES_H
#define JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_TROUBLES_H

#include "base/strings.h"
#include "profiler/resolve/source_maps/mapped_script.h"
#include "profiler/store/writer.h"

struct jitscope_map_trouble {
    enum jitscope_map_fault fault; /* none for an original that has changed */
    const char *file;
    const char *cause;
    uint64_t weight;
};

/* Zero it to start. */
struct jitscope_map_troubles {
    struct jitscope_strings texts;
    struct jitscope_table numbers; /* in the list, from 1, by file and fault */
    JITSCOPE_ARRAY(struct jitscope_map_trouble) list;
};

void jitscope_map_troubles_free(struct jitscope_map_troubles *troubles);

/* Copies the texts. */
void jitscope_map_troubles_add(struct jitscope_map_troubles *troubles, struct jitscope_map_trouble trouble);

/* Writes one note for each kind of fault that has a noticeable share of `total`. */
void jitscope_map_troubles_tell(const struct jitscope_map_troubles *troubles, uint64_t total,
                                struct jitscope_writer *writer);

#endif
