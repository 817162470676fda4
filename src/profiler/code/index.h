/* Builds and searches the segment tree of one address space. */
#ifndef JITSCOPE_PROFILER_CODE_INDEX_H
#define JITSCOPE_PROFILER_CODE_INDEX_H

#include "profiler/code/entries.h"

/* Covers all of the space's placements that are not superseded. */
void jitscope_code_index_build(const struct jitscope_code_map *map, struct jitscope_space *space);
void jitscope_code_index_drop(struct jitscope_space *space);

/* The number of boundaries at or below an address. The leaf that holds it, if any does, is one less. */
static inline size_t jitscope_code_index_rank(const struct jitscope_code_index *index, uint64_t address) {
    size_t low = 0;
    /* In this form the compiler needs no branch, which would be mispredicted at every other step. */
    for (size_t count = index->leaf_count ? index->leaf_count + 1 : 0; count > 0; count /= 2)
        low += index->boundaries[low + count / 2] <= address ? count - count / 2 : 0;
    return low;
}

/* The position in `node_placements` of the node's first placement that came after a time. */
static inline uint32_t jitscope_code_index_first_after(const struct jitscope_code_map *map,
                                                       const struct jitscope_code_index *index, size_t node,
                                                       int64_t time) {
    uint32_t low = index->node_starts[node], high = index->node_starts[node + 1];
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (map->placements.items[index->node_placements[middle]].from <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Of two placements that came at one time, the later report is the later. `earlier` may be JITSCOPE_NONE. */
static inline bool jitscope_code_placement_follows(const struct jitscope_code_map *map, uint32_t later,
                                                   uint32_t earlier) {
    if (earlier == JITSCOPE_NONE)
        return true;
    int64_t later_time = map->placements.items[later].from, time = map->placements.items[earlier].from;
    return later_time != time ? later_time > time : later > earlier;
}

/* The last placement that had come to a leaf by a time, or JITSCOPE_NONE. */
uint32_t jitscope_code_index_latest(const struct jitscope_code_map *map,
                                    const struct jitscope_code_index *index, size_t leaf, int64_t time);

#endif
