#include "profiler/code/index.h"

#include "base/must.h"

/* A placement, with the nodes of its first leaf and of the one after its last. */
struct member {
    int64_t from;
    uint32_t placement;
    uint32_t left;
    uint32_t right;
};

void jitscope_code_index_drop(struct jitscope_space *space) {
    free(space->index.boundaries);
    free(space->index.node_starts);
    free(space->index.node_placements);
    space->index = (struct jitscope_code_index){0};
    space->indexed_count = space->search_cost = 0;
}

static uint64_t end_of(const struct jitscope_code_placement *placement) {
    return placement->start + JITSCOPE_MIN(placement->size, UINT64_MAX - placement->start);
}

static int compare_addresses(const void *left, const void *right) {
    return JITSCOPE_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static int compare_members(const void *left, const void *right) {
    const struct member *a = left, *b = right;
    return a->from != b->from ? JITSCOPE_COMPARE(a->from, b->from)
                              : JITSCOPE_COMPARE(a->placement, b->placement);
}

/* Most JITs report their code in order, and many also place it so. */
static inline void sort_if_needed(void *items, size_t count, size_t size,
                                  int (*compare)(const void *, const void *)) {
    for (size_t i = 1; i < count; i++) {
        if (compare((char *)items + (i - 1) * size, (char *)items + i * size) > 0) {
            qsort(items, count, size, compare);
            return;
        }
    }
}

static void find_boundaries(const struct jitscope_code_map *map, const struct member *members, size_t count,
                            struct jitscope_code_index *index) {
    uint64_t *boundaries = jitscope_must_allocate(2 * count, sizeof *boundaries);
    for (size_t i = 0; i < count; i++) {
        boundaries[2 * i] = map->placements.items[members[i].placement].start;
        boundaries[2 * i + 1] = end_of(&map->placements.items[members[i].placement]);
    }
    sort_if_needed(boundaries, 2 * count, sizeof *boundaries, compare_addresses);
    for (size_t i = 1; i < 2 * count; i++)
        if (boundaries[i] != boundaries[index->leaf_count])
            boundaries[++index->leaf_count] = boundaries[i];
    index->boundaries = boundaries;
}

/* The boundary is often the one before it, or the next. */
static uint32_t position_of(const struct jitscope_code_index *index, uint64_t boundary, uint32_t before) {
    if (index->boundaries[before] == boundary)
        return before;
    if (before < index->leaf_count && index->boundaries[before + 1] == boundary)
        return before + 1;
    return (uint32_t)jitscope_code_index_rank(index, boundary) - 1;
}

/* Counts the member in its nodes or, once there is room, lists it there, filling each node from its end. */
static void enter(struct jitscope_code_index *index, const struct member *member) {
    for (size_t left = member->left, right = member->right; left < right; left = (left + 1) / 2, right /= 2) {
        const size_t nodes[] = {left % 2 ? left : 0, right % 2 ? right - 1 : 0};
        for (size_t i = 0; i < JITSCOPE_COUNT_OF(nodes); i++) {
            if (nodes[i] && index->node_placements)
                index->node_placements[--index->node_starts[nodes[i]]] = member->placement;
            else if (nodes[i])
                index->node_starts[nodes[i]]++;
        }
    }
}

static void fill_nodes(const struct jitscope_code_map *map, struct member *members, size_t count,
                       struct jitscope_code_index *index) {
    size_t node_count = 2 * index->leaf_count;
    index->node_starts = jitscope_must_allocate(node_count + 1, sizeof *index->node_starts);
    for (uint32_t i = 0, position = 0; i < count; i++) {
        const struct jitscope_code_placement *placement = &map->placements.items[members[i].placement];
        position = position_of(index, placement->start, position);
        members[i].left = (uint32_t)index->leaf_count + position;
        position = position_of(index, end_of(placement), position);
        members[i].right = (uint32_t)index->leaf_count + position;
        enter(index, &members[i]);
    }
    for (size_t node = 1; node <= node_count; node++)
        if (__builtin_add_overflow(index->node_starts[node], index->node_starts[node - 1],
                                   &index->node_starts[node]))
            jitscope_must_give_up();
    index->node_placements =
        jitscope_must_allocate(index->node_starts[node_count], sizeof *index->node_placements);
    for (size_t i = count; i-- > 0;)
        enter(index, &members[i]);

    index->first_used_node = 1;
    while (index->first_used_node < node_count && index->node_starts[index->first_used_node + 1] == 0)
        index->first_used_node++;
}

void jitscope_code_index_build(const struct jitscope_code_map *map, struct jitscope_space *space) {
    jitscope_code_index_drop(space);
    space->indexed_count = space->placements.count;
    struct member *members = jitscope_must_allocate(space->placements.count, sizeof *members);
    size_t count = 0;
    for (size_t i = 0; i < space->placements.count; i++) {
        uint32_t number = space->placements.items[i];
        const struct jitscope_code_placement *placement = &map->placements.items[number];
        if (placement->routes && end_of(placement) > placement->start)
            members[count++] = (struct member){.from = placement->from, .placement = number};
    }
    if (count > 0) {
        sort_if_needed(members, count, sizeof *members, compare_members);
        find_boundaries(map, members, count, &space->index);
        fill_nodes(map, members, count, &space->index);
    }
    free(members);
}

uint32_t jitscope_code_index_latest(const struct jitscope_code_map *map,
                                    const struct jitscope_code_index *index, size_t leaf, int64_t time) {
    uint32_t latest = JITSCOPE_NONE;
    for (size_t node = index->leaf_count + leaf; node >= index->first_used_node; node /= 2) {
        uint32_t position = jitscope_code_index_first_after(map, index, node, time);
        if (position > index->node_starts[node] &&
            jitscope_code_placement_follows(map, index->node_placements[position - 1], latest))
            latest = index->node_placements[position - 1];
    }
    return latest;
}
