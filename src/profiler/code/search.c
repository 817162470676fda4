/* Answers what lay at an address at a time. */
#include "profiler/code/index.h"
#include "profiler/code/map.h"

/* Indexing a placement costs about as much as passing over it this many times. */
enum { INDEXING_COST = 32 };

/* What one space has at one address, around one time. */
struct search {
    const struct jitscope_code_map *map;
    struct jitscope_space *space;
    uint64_t address;
    int64_t time;
    size_t leaf_node;      /* 0 if the index has nothing at the address */
    uint64_t last_address; /* that surely has the same placements */
    uint32_t latest;       /* the last placement from before that time, or JITSCOPE_NONE */
    int64_t next_from;
    bool next_is_late;
};

static bool covers(const struct search *search, uint32_t number) {
    const struct jitscope_code_placement *placement = &search->map->placements.items[number];
    return search->address - placement->start < placement->size && placement->routes;
}

static void consider(struct search *search, uint32_t number) {
    const struct jitscope_code_placement *placement = &search->map->placements.items[number];
    if (placement->from <= search->time) {
        if (jitscope_code_placement_follows(search->map, number, search->latest))
            search->latest = number;
    } else if (placement->from < search->next_from) {
        search->next_from = placement->from;
        search->next_is_late = placement->late;
    }
}

static void index_if_due(const struct jitscope_code_map *map, struct jitscope_space *space) {
    size_t unindexed = space->placements.count - space->indexed_count;
    space->search_cost += unindexed;
    if (unindexed > space->indexed_count || space->search_cost > INDEXING_COST * space->placements.count)
        jitscope_code_index_build(map, space);
}

static void find_neighbours(struct search *search) {
    struct jitscope_space *space = search->space;
    index_if_due(search->map, space);
    const struct jitscope_code_index *index = &space->index;
    size_t rank = jitscope_code_index_rank(index, search->address);
    search->leaf_node = rank > 0 && rank <= index->leaf_count ? index->leaf_count + rank - 1 : 0;
    search->last_address = search->leaf_node && space->indexed_count == space->placements.count
                               ? index->boundaries[rank] - 1
                               : search->address;
    search->latest = JITSCOPE_NONE;
    search->next_from = INT64_MAX;
    for (size_t node = search->leaf_node; node && node >= index->first_used_node; node /= 2) {
        uint32_t position = jitscope_code_index_first_after(search->map, index, node, search->time);
        if (position > index->node_starts[node])
            consider(search, index->node_placements[position - 1]);
        if (position < index->node_starts[node + 1])
            consider(search, index->node_placements[position]);
    }
    for (size_t i = space->indexed_count; i < space->placements.count; i++)
        if (covers(search, space->placements.items[i]))
            consider(search, space->placements.items[i]);
}

static bool add_if_there_by(const struct search *search, uint32_t number, int64_t reach,
                            struct jitscope_occupants *occupants) {
    int64_t earliest = search->map->placements.items[number].earliest;
    if (earliest > reach || occupants->count == JITSCOPE_MAX_CANDIDATES) {
        occupants->valid_until = JITSCOPE_MIN(occupants->valid_until, earliest);
        return false;
    }
    occupants->candidates[occupants->count++] = number;
    if (earliest <= search->time)
        occupants->valid_from = JITSCOPE_MAX(occupants->valid_from, earliest);
    return true;
}

/* Adds the later placements that may already have been there at `reach`. */
static void add_early_arrivals(const struct search *search, int64_t reach,
                               struct jitscope_occupants *occupants) {
    const struct jitscope_space *space = search->space;
    const struct jitscope_code_index *index = &space->index;
    if (search->next_from == INT64_MAX)
        return;
    for (size_t node = search->leaf_node; node && node >= index->first_used_node; node /= 2) {
        uint32_t position = jitscope_code_index_first_after(search->map, index, node, search->time);
        while (position < index->node_starts[node + 1] &&
               add_if_there_by(search, index->node_placements[position], reach, occupants))
            position++;
    }
    for (size_t i = space->indexed_count; i < space->placements.count; i++) {
        uint32_t number = space->placements.items[i];
        if (covers(search, number) && search->map->placements.items[number].from > search->time)
            add_if_there_by(search, number, reach, occupants);
    }
}

/* Returns whether the space's own reports settle the matter, if only by saying that the code has gone. */
static bool find_in_space(struct search *search, struct jitscope_occupants *occupants) {
    find_neighbours(search);
    occupants->last_address = JITSCOPE_MIN(occupants->last_address, search->last_address);
    occupants->valid_until = JITSCOPE_MIN(occupants->valid_until, search->next_from);
    if (search->latest != JITSCOPE_NONE) {
        const struct jitscope_code_placement *latest = &search->map->placements.items[search->latest];
        int64_t until = latest->until,
                changed = until > search->time ? latest->from : JITSCOPE_MAX(latest->from, until);
        occupants->valid_from = JITSCOPE_MAX(occupants->valid_from, changed);
        if (until > search->time && occupants->count < JITSCOPE_MAX_CANDIDATES) {
            occupants->candidates[occupants->count++] = search->latest;
            occupants->valid_until = JITSCOPE_MIN(occupants->valid_until, until);
        }
    }
    add_early_arrivals(search, search->time, occupants);
    return search->latest != JITSCOPE_NONE || occupants->count > 0;
}

/* A forked child has what its parent had at the fork. That never changes, so it puts no limit on validity. */
static void find_in_ancestors(struct search search, struct jitscope_occupants *occupants) {
    int64_t valid_from = occupants->valid_from, valid_until = occupants->valid_until;
    for (unsigned generation = 0; generation < JITSCOPE_MAX_ANCESTORS; generation++) {
        search.time = search.space->from;
        search.space = search.space->parent;
        if (!search.space || find_in_space(&search, occupants))
            break;
    }
    occupants->valid_from = valid_from;
    occupants->valid_until = valid_until;
}

void jitscope_code_map_find(const struct jitscope_code_map *map, struct jitscope_space *space,
                            uint64_t address, int64_t time, struct jitscope_occupants *occupants_out) {
    occupants_out->count = 0;
    occupants_out->last_address = UINT64_MAX;
    occupants_out->valid_from = INT64_MIN;
    occupants_out->valid_until = INT64_MAX;
    if (!space || map->placements.count == 0)
        return;
    struct search search = {.map = map, .space = space, .address = address, .time = time};
    find_in_space(&search, occupants_out);
    if (search.latest == JITSCOPE_NONE)
        find_in_ancestors(search, occupants_out);
    if (occupants_out->count == 0 && search.next_is_late)
        add_early_arrivals(&search, search.next_from, occupants_out);
}
