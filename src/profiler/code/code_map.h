/* Which JIT code lay at an address of a process at a given time.
 *
 * Fill in the spaces and placements, in any order; then index the addresses that will be asked about; then
 * ask. Times are signed, since code may be older than the recording.
 */
#ifndef JITSCOPE_PROFILER_CODE_CODE_MAP_H
#define JITSCOPE_PROFILER_CODE_CODE_MAP_H

#include "profiler/store/recording.h"

/* A process from its fork or exec until its next exec. */
struct jitscope_space {
    uint32_t pid;
    uint32_t parent_pid; /* 0 after an exec */
    int64_t from;
    uint32_t parent; /* a space, or JITSCOPE_NONE; set by `jitscope_code_map_settle` */
};

/* One range of one description, for as long as it stayed in one place. */
struct jitscope_placement {
    uint64_t start;
    int64_t earliest; /* it may have been there from this time on */
    int64_t from;     /* and surely was from this one */
    int64_t until;
    uint32_t size;
    uint32_t offset;      /* of the range in its function */
    uint32_t description; /* the index of the record that described it */
    uint32_t space;       /* a pid until `jitscope_code_map_settle` */
    bool late;            /* it may have been there at any time at which nothing else was */
    bool superseded;      /* by a twin from another route */
};

struct jitscope_code_map {
    JITSCOPE_ARRAY(struct jitscope_space) spaces;
    JITSCOPE_ARRAY(struct jitscope_placement) placements;

    /* A segment tree over the indexed addresses. Each node lists, by space and time, the placements that
       cover all of its addresses; so a question costs O(log² n) however often an address was reused. */
    uint64_t *addresses;
    size_t address_count;
    size_t *node_starts;
    uint32_t *node_placements;
    size_t first_used_node; /* those nearer the root list nothing */
};

enum { JITSCOPE_MAX_CANDIDATES = 64 };

struct jitscope_occupants {
    /* Placements. More than one means that the times do not tell which of them was there. */
    uint32_t candidates[JITSCOPE_MAX_CANDIDATES];
    size_t count;
    int64_t valid_until; /* the answer holds up to this time */
};

void jitscope_code_map_free(struct jitscope_code_map *map);

/* Gives each placement its space. */
void jitscope_code_map_settle(struct jitscope_code_map *map);

/* JITSCOPE_NONE for a process of which nothing is known. */
uint32_t jitscope_code_map_space(const struct jitscope_code_map *map, uint32_t pid, int64_t time);

/* Takes over `addresses`, which are distinct and sorted. */
void jitscope_code_map_index(struct jitscope_code_map *map, uint64_t *addresses, size_t count);

void jitscope_code_map_find(const struct jitscope_code_map *map, uint32_t space, uint64_t address,
                            int64_t time, struct jitscope_occupants *occupants_out);

#endif
