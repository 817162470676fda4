#include "profiler/code/code_map.h"

#include "base/must.h"

/* The generations of forks through which code is still inherited. */
enum { MAX_ANCESTORS = 1024 };

void jitscope_code_map_free(struct jitscope_code_map *map) {
    free(map->spaces.items);
    free(map->placements.items);
    free(map->addresses);
    free(map->node_starts);
    free(map->node_placements);
}

static int compare_spaces(const void *left, const void *right) {
    const struct jitscope_space *a = left, *b = right;
    return a->pid != b->pid ? JITSCOPE_COMPARE(a->pid, b->pid) : JITSCOPE_COMPARE(a->from, b->from);
}

uint32_t jitscope_code_map_space(const struct jitscope_code_map *map, uint32_t pid, int64_t time) {
    const struct jitscope_space key = {.pid = pid, .from = time};
    size_t low = 0, high = map->spaces.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_spaces(&map->spaces.items[middle], &key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low > 0 && map->spaces.items[low - 1].pid == pid)
        return (uint32_t)(low - 1);
    /* What is older than a process's first space, such as the code found on attaching, belongs to that space.
     */
    return low < map->spaces.count && map->spaces.items[low].pid == pid ? (uint32_t)low : JITSCOPE_NONE;
}

static void add_missing_spaces(struct jitscope_code_map *map) {
    struct jitscope_table known = {0};
    for (size_t i = 0; i < map->spaces.count; i++)
        jitscope_must_succeed(jitscope_table_put(&known, map->spaces.items[i].pid, true));
    for (size_t i = 0; i < map->placements.count; i++) {
        uint32_t pid = map->placements.items[i].space;
        if (!jitscope_table_get(&known, pid)) {
            jitscope_must_succeed(jitscope_table_put(&known, pid, true));
            JITSCOPE_MUST_APPEND(&map->spaces, (struct jitscope_space){.pid = pid});
        }
    }
    jitscope_table_free(&known);
}

void jitscope_code_map_settle(struct jitscope_code_map *map) {
    add_missing_spaces(map);
    JITSCOPE_ARRAY_SORT(&map->spaces, compare_spaces);
    for (size_t i = 0; i < map->spaces.count; i++) {
        struct jitscope_space *space = &map->spaces.items[i];
        space->parent =
            space->parent_pid ? jitscope_code_map_space(map, space->parent_pid, space->from) : JITSCOPE_NONE;
    }
    for (size_t i = 0; i < map->placements.count; i++) {
        struct jitscope_placement *placement = &map->placements.items[i];
        placement->space = jitscope_code_map_space(map, placement->space, placement->from);
    }
}

/* By space, then time; of two reported at one time, the later report is the later. */
static int compare_placements(const void *left, const void *right, void *context) {
    const struct jitscope_code_map *map = context;
    const struct jitscope_placement *a = &map->placements.items[*(const uint32_t *)left];
    const struct jitscope_placement *b = &map->placements.items[*(const uint32_t *)right];
    if (a->space != b->space)
        return JITSCOPE_COMPARE(a->space, b->space);
    return a->from != b->from ? JITSCOPE_COMPARE(a->from, b->from) : JITSCOPE_COMPARE(a, b);
}

/* The leaf of the first indexed address that is not below `address`. */
static size_t leaf_of(const struct jitscope_code_map *map, uint64_t address) {
    size_t low = 0;
    /* In this form the compiler needs no branch, which would be mispredicted at every other step. */
    for (size_t count = map->address_count; count > 0; count /= 2)
        low += map->addresses[low + count / 2] < address ? count - count / 2 : 0;
    return map->address_count + low;
}

/* Counts the placement in its nodes or, once there is room, lists it there, filling each node from its end.
 */
static void enter_placement(struct jitscope_code_map *map, uint32_t index) {
    const struct jitscope_placement *placement = &map->placements.items[index];
    size_t left = leaf_of(map, placement->start), right = leaf_of(map, placement->start + placement->size);
    for (; left < right; left = (left + 1) / 2, right /= 2) {
        const size_t nodes[] = {left % 2 ? left : 0, right % 2 ? right - 1 : 0};
        for (size_t i = 0; i < JITSCOPE_COUNT_OF(nodes); i++) {
            if (nodes[i] && map->node_placements)
                map->node_placements[--map->node_starts[nodes[i]]] = index;
            else if (nodes[i])
                map->node_starts[nodes[i]]++;
        }
    }
}

void jitscope_code_map_index(struct jitscope_code_map *map, uint64_t *addresses, size_t count) {
    map->addresses = addresses;
    map->address_count = count;

    JITSCOPE_ARRAY(uint32_t) sampled = {0};
    for (uint32_t i = 0; i < map->placements.count; i++) {
        const struct jitscope_placement *placement = &map->placements.items[i];
        size_t first = leaf_of(map, placement->start) - count;
        if (!placement->superseded && first < count && addresses[first] - placement->start < placement->size)
            JITSCOPE_MUST_APPEND(&sampled, i);
    }
    if (sampled.count)
        qsort_r(sampled.items, sampled.count, sizeof *sampled.items, compare_placements, map);

    size_t node_count = 2 * count;
    map->node_starts = jitscope_must_allocate(node_count + 1, sizeof *map->node_starts);
    for (size_t i = 0; i < sampled.count; i++)
        enter_placement(map, sampled.items[i]);
    for (size_t node = 1; node <= node_count; node++)
        map->node_starts[node] += map->node_starts[node - 1];
    map->node_placements = jitscope_must_allocate(map->node_starts[node_count], sizeof *map->node_placements);
    for (size_t i = sampled.count; i-- > 0;)
        enter_placement(map, sampled.items[i]);
    free(sampled.items);
    map->first_used_node = 1;
    while (map->first_used_node < node_count && map->node_starts[map->first_used_node + 1] == 0)
        map->first_used_node++;
}

/* What one space has at one address, around one time. */
struct search {
    const struct jitscope_code_map *map;
    uint32_t space;
    size_t leaf;
    int64_t time;
    uint32_t latest; /* the last placement from before that time, or JITSCOPE_NONE */
    int64_t next_from;
    bool next_is_late;
};

/* The position of the node's first placement that comes after the search's space and time. */
static size_t first_after(const struct search *search, size_t node) {
    const struct jitscope_code_map *map = search->map;
    size_t low = map->node_starts[node], high = map->node_starts[node + 1];
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct jitscope_placement *placement = &map->placements.items[map->node_placements[middle]];
        if (placement->space != search->space ? placement->space < search->space
                                              : placement->from <= search->time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const struct jitscope_placement *listed(const struct search *search, size_t node, size_t position) {
    const struct jitscope_code_map *map = search->map;
    if (position < map->node_starts[node] || position >= map->node_starts[node + 1])
        return NULL;
    const struct jitscope_placement *placement = &map->placements.items[map->node_placements[position]];
    return placement->space == search->space ? placement : NULL;
}

static void find_neighbours(struct search *search) {
    const struct jitscope_code_map *map = search->map;
    search->latest = JITSCOPE_NONE;
    search->next_from = INT64_MAX;
    for (size_t node = search->leaf; node >= map->first_used_node; node /= 2) {
        size_t position = first_after(search, node);
        const uint32_t *before =
            listed(search, node, position - 1) ? &map->node_placements[position - 1] : NULL;
        if (before &&
            (search->latest == JITSCOPE_NONE || compare_placements(before, &search->latest, (void *)map) > 0))
            search->latest = *before;
        const struct jitscope_placement *after = listed(search, node, position);
        if (after && after->from < search->next_from) {
            search->next_from = after->from;
            search->next_is_late = after->late;
        }
    }
}

/* Adds the later placements that may already have been there at `reach`. */
static void add_early_arrivals(const struct search *search, int64_t reach,
                               struct jitscope_occupants *occupants) {
    for (size_t node = search->leaf; node >= search->map->first_used_node; node /= 2) {
        const struct jitscope_placement *placement;
        for (size_t position = first_after(search, node); (placement = listed(search, node, position));
             position++) {
            if (placement->earliest > reach || occupants->count == JITSCOPE_MAX_CANDIDATES) {
                occupants->valid_until = JITSCOPE_MIN(occupants->valid_until, placement->earliest);
                break;
            }
            occupants->candidates[occupants->count++] = search->map->node_placements[position];
        }
    }
}

/* Returns whether the space's own reports settle the matter, if only by saying that the code has gone. */
static bool find_in_space(struct search *search, struct jitscope_occupants *occupants) {
    find_neighbours(search);
    occupants->valid_until = JITSCOPE_MIN(occupants->valid_until, search->next_from);
    if (search->latest != JITSCOPE_NONE) {
        int64_t until = search->map->placements.items[search->latest].until;
        if (until > search->time) {
            occupants->candidates[occupants->count++] = search->latest;
            occupants->valid_until = JITSCOPE_MIN(occupants->valid_until, until);
        }
    }
    add_early_arrivals(search, search->time, occupants);
    return search->latest != JITSCOPE_NONE || occupants->count > 0;
}

/* A forked child has what its parent had at the fork. That never changes, so it puts no limit on validity. */
static void find_in_ancestors(struct search search, struct jitscope_occupants *occupants) {
    int64_t valid_until = occupants->valid_until;
    for (unsigned generation = 0; generation < MAX_ANCESTORS; generation++) {
        const struct jitscope_space *space = &search.map->spaces.items[search.space];
        search.space = space->parent;
        search.time = space->from;
        if (search.space == JITSCOPE_NONE || find_in_space(&search, occupants))
            break;
    }
    occupants->valid_until = valid_until;
}

void jitscope_code_map_find(const struct jitscope_code_map *map, uint32_t space, uint64_t address,
                            int64_t time, struct jitscope_occupants *occupants_out) {
    occupants_out->count = 0;
    occupants_out->valid_until = INT64_MAX;
    if (space == JITSCOPE_NONE)
        return;
    struct search search = {.map = map, .space = space, .leaf = leaf_of(map, address), .time = time};
    find_in_space(&search, occupants_out);
    if (search.latest == JITSCOPE_NONE)
        find_in_ancestors(search, occupants_out);
    if (occupants_out->count == 0 && search.next_is_late)
        add_early_arrivals(&search, search.next_from, occupants_out);
}
