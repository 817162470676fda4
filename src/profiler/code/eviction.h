/* Keeps a code map as small as the code that is live, however long the program runs. */
#ifndef JITSCOPE_PROFILER_CODE_EVICTION_H
#define JITSCOPE_PROFILER_CODE_EVICTION_H

#include "profiler/code/map.h"

/* Drops all that no question about `time` or later can need. `release` is given each dropped payload, and may
 * be NULL. Takes O(n log n). */
void jitscope_code_map_forget(struct jitscope_code_map *map, int64_t time, void (*release)(void *payload));

/* Whether the map has changed enough to be worth that cost. */
static inline bool jitscope_code_map_should_forget(const struct jitscope_code_map *map) {
    enum { CHANGED_SHARE = 4 };
    return map->change_count > (map->placements.count + map->spaces.count) / CHANGED_SHARE;
}

/* The events of map.h, with a load given by its payload. */
struct jitscope_code_listener {
    void (*start)(void *context, uint32_t pid, uint32_t parent, int64_t time);
    void (*exit)(void *context, uint32_t pid, int64_t time);
    void (*load)(void *context, void *payload);
    void (*move)(void *context, const struct jitscope_stamp *stamp, uint64_t id, const uint64_t *addresses,
                 size_t count);
    void (*unload)(void *context, const struct jitscope_stamp *stamp, uint64_t id);
};

/* After the map has forgotten: gives the events from which an empty map would learn all that is left. */
void jitscope_code_map_restate(const struct jitscope_code_map *map,
                               const struct jitscope_code_listener *listener, void *context);

#endif
