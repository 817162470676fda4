/* The one map of which generated code lay at an address of a process at a time.
 *
 * The resolver asks it while recording, for unwind data. The reader of a recording asks it for names. The
 * writer has it restate the live code at the start of each segment. So there is one set of rules:
 *
 * - At each address the latest report counts, until it is unloaded or moved away.
 * - A forked child has what its parent had at the fork, wherever it has reported nothing itself. An exec
 *   leaves nothing.
 * - Reports of one function by several routes are merged (duplicates.h).
 * - A report that is unsure of its time is a candidate for all of that time.
 *
 * Events may come in any order, except that a code's load comes before its moves and its unload. They cost an
 * append each, and are sorted into address spaces when the next question is asked. A space's newest code is
 * searched one by one until that has cost as much as indexing it would (index.h). Times are signed, since
 * code may be older than a recording. One thread uses a map. */
#ifndef JITSCOPE_PROFILER_CODE_MAP_H
#define JITSCOPE_PROFILER_CODE_MAP_H

#include <jitscope/code.h>

#include "profiler/code/entries.h"

/* `release` is given each payload, and may be NULL. */
void jitscope_code_map_free(struct jitscope_code_map *map, void (*release)(void *payload));
void jitscope_code_map_free_space(struct jitscope_space *space);

/* ---- Events ---- */

/* A fork or, with `parent` 0, an exec. */
void jitscope_code_map_start(struct jitscope_code_map *map, uint32_t pid, uint32_t parent, int64_t time);
void jitscope_code_map_exit(struct jitscope_code_map *map, uint32_t pid, int64_t time);

struct jitscope_code_report {
    uint64_t id; /* which the map does not have yet */
    struct jitscope_stamp stamp;
    const char *name; /* or NULL; lasts as long as the payload */
    void *payload;
    uint64_t object; /* the id of what it ends with, or 0 */
    /* None for an object. Code from a binary has no place in the map, only its id. */
    const struct jitscope_range *ranges;
    size_t range_count;
    uint8_t richness;
    bool late;
};

void jitscope_code_map_load(struct jitscope_code_map *map, const struct jitscope_code_report *report);

/* `addresses` are the new starts of the ranges. These two return whether the event fitted what is known. */
bool jitscope_code_map_move(struct jitscope_code_map *map, const struct jitscope_stamp *stamp, uint64_t id,
                            const uint64_t *addresses, size_t count);
bool jitscope_code_map_unload(struct jitscope_code_map *map, const struct jitscope_stamp *stamp, uint64_t id);

/* ---- Questions ---- */

/* An index in `codes`, or JITSCOPE_NONE. Until the map forgets, codes are in the order of their loads. */
static inline uint32_t jitscope_code_map_code(const struct jitscope_code_map *map, uint64_t id) {
    if (id - 1 < map->codes.count && map->codes.items[id - 1].id == id)
        return (uint32_t)(id - 1);
    return (uint32_t)jitscope_table_get(&map->codes_by_id, id) - 1;
}

/* Applies the events so far to the codes' and the placements' fields. */
void jitscope_code_map_settle(struct jitscope_code_map *map);

/* Settles the map. NULL for a process of which nothing is known. The space lasts until the map forgets. */
struct jitscope_space *jitscope_code_map_space(struct jitscope_code_map *map, uint32_t pid, int64_t time);

enum { JITSCOPE_MAX_CANDIDATES = 64 };

struct jitscope_occupants {
    /* Placements. More than one means that the times do not tell which of them was there. */
    uint32_t candidates[JITSCOPE_MAX_CANDIDATES];
    size_t count;
    uint64_t last_address; /* the answer is the same from the address asked about up to this one */
    int64_t valid_from,
        valid_until; /* without further events, the answer holds from the one up to the other */
};

/* `space` may be NULL. */
void jitscope_code_map_find(const struct jitscope_code_map *map, struct jitscope_space *space,
                            uint64_t address, int64_t time, struct jitscope_occupants *occupants_out);

#endif
