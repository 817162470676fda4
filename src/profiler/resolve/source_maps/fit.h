/* Whether a map belongs to a text.
 *
 * A map has no checksum, and the times of files do not survive a checkout. But its segments start at the
 * edges of tokens. After an edit, many lie within a word or past the end of their line.
 */
#ifndef JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_FIT_H
#define JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_FIT_H

#include "profiler/resolve/source_maps/map.h"
#include "profiler/resolve/source_maps/text.h"

/* These give the line, from 1, near which the map stops fitting; or 0 if it fits. */
uint32_t jitscope_fit_check_script(const struct jitscope_source_map *map,
                                   const struct jitscope_js_text *script);
uint32_t jitscope_fit_check_original(const struct jitscope_source_map *map, uint32_t source,
                                     const struct jitscope_js_text *original);

#endif
