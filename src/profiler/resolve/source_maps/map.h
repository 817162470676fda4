/* A source map (ECMA-426, "version 3"), plain or with sections, on bytes. */
#ifndef JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_MAP_H
#define JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_MAP_H

#include "base/arena.h"
#include "profiler/resolve/source_maps/segments.h"

/* Each takes many times its size in memory. */
enum { JITSCOPE_MAX_MAP_VALUES = 2 << 20 };

struct jitscope_map_source {
    const char *name;    /* with the map's sourceRoot before it; NULL if it has none, and then no segments */
    const char *content; /* in UTF-8, or NULL */
    size_t content_size;
    size_t first_segment, segment_end; /* all of its segments are among these */
};

struct jitscope_source_map {
    struct jitscope_map_segments segments; /* in order */
    JITSCOPE_ARRAY(struct jitscope_map_source) sources;
    JITSCOPE_ARRAY(const char *) names;

    /* These hold the texts. */
    struct json_t *json;
    struct jitscope_arena joined_names;
};

/* Returns 0, -EINVAL, or -EFBIG past a limit. A message quotes nothing of the bytes, which may be those of
 * any file that the profiled program chose. */
int jitscope_source_map_parse(const void *bytes, size_t size, struct jitscope_error *error,
                              struct jitscope_source_map *map_out);
void jitscope_source_map_free(struct jitscope_source_map *map);

#endif
