/* A script with its source map, or with the reason why that cannot be used. */
#ifndef JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_MAPPED_SCRIPT_H
#define JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_MAPPED_SCRIPT_H

#include "profiler/resolve/source_maps/originals.h"

/* As JITSCOPE_AS_BUILT, for a script that is not what its file holds: a loader made it, or it was rebuilt. */
#define JITSCOPE_AS_RUN " (as run)"

enum jitscope_map_fault {
    JITSCOPE_MAP_USABLE,
    JITSCOPE_MAP_MISSING,
    JITSCOPE_MAP_DAMAGED,
    JITSCOPE_MAP_STALE,
    JITSCOPE_MAP_TOO_LARGE,
    JITSCOPE_MAP_FAULT_COUNT,
};

struct jitscope_mapped_script {
    struct jitscope_vm_script *script; /* the first that had this text */
    char *file;                        /* as reports show it, for the places that stay its own */
    char *map_path;                    /* NULL unless the map is a file */
    enum jitscope_map_fault fault;
    char *cause; /* of the fault, as a clause */

    /* These are empty if there is a fault. The segments' places are those in `text`. */
    struct jitscope_js_text text;
    struct jitscope_js_tokens tokens;
    struct jitscope_source_map map;
    struct jitscope_original **originals; /* for each source, once it has been asked for */
    size_t footprint;

    /* For source_maps.c. */
    uint64_t key;
    size_t user_count;
    uint64_t last_used;
};

/* Takes a reference to the script, and takes its contents out of it. A map whose bytes are more than `room`
 * is too large. */
struct jitscope_mapped_script *jitscope_mapped_script_load(struct jitscope_vm_script *script, size_t room);
void jitscope_mapped_script_destroy(struct jitscope_mapped_script *mapped);

/* `source` is that of a segment. */
const struct jitscope_original *jitscope_mapped_script_original(struct jitscope_mapped_script *mapped,
                                                                uint32_t source);

#endif
