#include "profiler/resolve/source_maps/fit.h"

/* Tools misplace a segment now and then. An edit misplaces a good part of all that follow it. */
enum { TOO_MANY_OF_32 = 3 };

/* The sources of a bundle may be mingled, and each would then go through all of its segments. */
enum { MOST_CHECKED_FOR_ORIGINAL = 1 << 20 };

struct judge {
    const struct jitscope_js_text *text;
    struct jitscope_map_place previous;
    uint32_t recent; /* a bit for each of the latest segments that did not fit */
};

static bool fits(const struct judge *judge, struct jitscope_map_place place) {
    uint32_t position;
    if (!jitscope_js_text_position(judge->text, place, &position))
        return false;
    /* Some maps have a segment for every character. */
    if (place.line == judge->previous.line && place.column == judge->previous.column + 1)
        return true;
    return !jitscope_js_unit_is_in_word(jitscope_js_text_at(judge->text, position)) ||
           !jitscope_js_unit_is_in_word(jitscope_js_text_at(judge->text, position - 1));
}

static bool has_too_many_misfits(struct judge *judge, struct jitscope_map_place place) {
    if (jitscope_map_place_compare(place, judge->previous) == 0)
        return false;
    bool is_misfit = !fits(judge, place);
    judge->recent = judge->recent << 1 | is_misfit;
    judge->previous = place;
    return is_misfit && __builtin_popcount(judge->recent) >= TOO_MANY_OF_32;
}

uint32_t jitscope_fit_check_script(const struct jitscope_source_map *map,
                                   const struct jitscope_js_text *script) {
    struct judge judge = {.text = script};
    for (size_t i = 0; i < map->segments.list.count; i++) {
        const struct jitscope_map_segment *segment = &map->segments.list.items[i];
        if (segment->source && has_too_many_misfits(&judge, segment->generated))
            return segment->generated.line + 1;
    }
    return 0;
}

uint32_t jitscope_fit_check_original(const struct jitscope_source_map *map, uint32_t source,
                                     const struct jitscope_js_text *original) {
    struct judge judge = {.text = original};
    size_t first = map->sources.items[source - 1].first_segment,
           end = JITSCOPE_MIN(map->sources.items[source - 1].segment_end, first + MOST_CHECKED_FOR_ORIGINAL);
    for (size_t i = first; i < end; i++) {
        const struct jitscope_map_segment *segment = &map->segments.list.items[i];
        if (segment->source == source && has_too_many_misfits(&judge, segment->original))
            return segment->original.line + 1;
    }
    return 0;
}
