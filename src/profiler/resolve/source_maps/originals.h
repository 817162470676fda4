/* The files that a script was made from: where each is, and what it held at the time. */
#ifndef JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_ORIGINALS_H
#define JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_ORIGINALS_H

#include "profiler/resolve/source_maps/map.h"
#include "profiler/resolve/source_maps/tokens.h"
#include "profiler/vm/script.h"

/* After the name of a file that no longer has the text that its lines are of. No file is called so, and so
 * no report shows the wrong text beside them. */
#define JITSCOPE_AS_BUILT " (as built)"

struct jitscope_original {
    char *file;                       /* as reports show it */
    struct jitscope_js_text text;     /* from the map or else from the file, if that fits the map */
    struct jitscope_js_tokens tokens; /* of that */
    bool is_understood;               /* there is a text, and it is JavaScript or TypeScript */
    bool has_changed;
};

/* `source` counts from 1, and has a name. Relative names start from the file `base`. */
struct jitscope_original *jitscope_original_load(const struct jitscope_source_map *map, uint32_t source,
                                                 const struct jitscope_script_site *site, const char *base);
void jitscope_original_destroy(struct jitscope_original *original);

#endif
