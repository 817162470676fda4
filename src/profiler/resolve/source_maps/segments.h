/* The "mappings" of a source map (ECMA-426): which place in an original each stretch of a script came from.
 */
#ifndef JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_SEGMENTS_H
#define JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_SEGMENTS_H

#include <stdint.h>

#include "base/array.h"
#include "base/error.h"

enum { JITSCOPE_MAX_MAP_SEGMENTS = 16 << 20 };

/* From 0. Columns count UTF-16 units. */
struct jitscope_map_place {
    uint32_t line, column;
};

static inline int jitscope_map_place_compare(struct jitscope_map_place a, struct jitscope_map_place b) {
    return a.line != b.line ? JITSCOPE_COMPARE(a.line, b.line) : JITSCOPE_COMPARE(a.column, b.column);
}

/* Where a place is if its text starts at `start` of a larger one. */
static inline struct jitscope_map_place jitscope_map_place_shift(struct jitscope_map_place place,
                                                                 struct jitscope_map_place start) {
    return (struct jitscope_map_place){place.line + start.line,
                                       place.column + (place.line ? 0 : start.column)};
}

/* It lasts up to the next one, or to the end of its line. */
struct jitscope_map_segment {
    struct jitscope_map_place generated, original;
    uint32_t source; /* from 1; 0 for code that came from none */
    uint32_t name;   /* from 1, or 0 */
};

struct jitscope_map_segments {
    JITSCOPE_ARRAY(struct jitscope_map_segment) list;
};

/* One section of an index map, or all of a plain one. Its sources and names follow those of earlier ones. */
struct jitscope_map_section {
    const char *mappings;
    size_t size;
    struct jitscope_map_place start;
    uint32_t earlier_sources, source_count;
    uint32_t earlier_names, name_count;
};

/* Appends the section's segments. Returns 0, -EINVAL, or -EFBIG for too many. */
int jitscope_map_segments_decode(const struct jitscope_map_section *section, struct jitscope_error *error,
                                 struct jitscope_map_segments *segments);

/* Puts the segments in the order of the script, which the format does not promise. */
void jitscope_map_segments_sort(struct jitscope_map_segments *segments);

/* How many segments start at or before a place in the script. */
size_t jitscope_map_segments_count_up_to(const struct jitscope_map_segments *segments,
                                         struct jitscope_map_place place);

/* The segment that holds a place in the script; NULL if there is none, or it has no source. */
const struct jitscope_map_segment *jitscope_map_segments_find(const struct jitscope_map_segments *segments,
                                                              struct jitscope_map_place place);

#endif
