#include "profiler/code/eviction.h"

#include "base/must.h"
#include "profiler/code/duplicates.h"
#include "profiler/code/index.h"

/* A space that is still asked about: for its own sake, or at the forks of its descendants. */
struct need {
    struct jitscope_space *space;
    int64_t first_fork; /* later than `last_fork` if there is none */
    int64_t last_fork;
};

struct eviction {
    struct jitscope_code_map *map;
    int64_t time;
    JITSCOPE_ARRAY(struct need) needs;
    struct jitscope_table needs_by_space; /* the index plus one */
    bool *is_kept;                        /* by placement */
};

/* ---- What is needed ---- */

static struct need *need_for(struct eviction *eviction, struct jitscope_space *space) {
    uint64_t number = jitscope_table_get(&eviction->needs_by_space, (uintptr_t)space);
    if (!number) {
        JITSCOPE_MUST_APPEND(&eviction->needs, (struct need){space, INT64_MAX, INT64_MIN});
        number = eviction->needs.count;
        jitscope_must_succeed(jitscope_table_put(&eviction->needs_by_space, (uintptr_t)space, number));
    }
    return &eviction->needs.items[number - 1];
}

static void find_needs(struct eviction *eviction) {
    const struct jitscope_code_map *map = eviction->map;
    for (size_t i = 0; i < map->spaces.count; i++)
        if (map->spaces.items[i]->until >= eviction->time)
            need_for(eviction, map->spaces.items[i]);
    for (size_t i = 0; i < eviction->needs.count; i++) {
        const struct jitscope_space *child = eviction->needs.items[i].space;
        if (!child->parent)
            continue;
        struct need *parent = need_for(eviction, child->parent);
        parent->first_fork = JITSCOPE_MIN(parent->first_fork, child->from);
        parent->last_fork = JITSCOPE_MAX(parent->last_fork, child->from);
    }
}

/* Keeps all the ranges of the load or move that a placement belongs to. */
static void keep(struct eviction *eviction, uint32_t number) {
    const struct jitscope_code_map *map = eviction->map;
    if (eviction->is_kept[number])
        return;
    while (map->placements.items[number].offset > 0)
        number--;
    do
        eviction->is_kept[number++] = true;
    while (number < map->placements.count && map->placements.items[number].offset > 0);
}

/* Whether an ancestor has had code anywhere in a leaf. It may err towards yes. */
static bool may_be_inherited(const struct jitscope_code_map *map, const struct jitscope_space *space,
                             size_t leaf) {
    uint64_t first = space->index.boundaries[leaf], last = space->index.boundaries[leaf + 1] - 1;
    for (unsigned generation = 0; generation < JITSCOPE_MAX_ANCESTORS && (space = space->parent);
         generation++) {
        size_t rank = jitscope_code_index_rank(&space->index, first);
        if (rank != jitscope_code_index_rank(&space->index, last) ||
            (rank > 0 && rank <= space->index.leaf_count &&
             jitscope_code_index_latest(map, &space->index, rank - 1, INT64_MAX) != JITSCOPE_NONE))
            return true;
    }
    return false;
}

/* Code that has gone still hides what it was put over, which would otherwise come back. */
static void keep_what_hides(struct eviction *eviction, const struct jitscope_space *space,
                            const uint32_t *latest) {
    const struct jitscope_code_index *index = &space->index;
    int32_t *steps = jitscope_must_allocate(index->leaf_count + 1, sizeof *steps), depth = 0;
    for (size_t i = 0; i < space->placements.count; i++) {
        uint32_t number = space->placements.items[i];
        const struct jitscope_code_placement *placement = &eviction->map->placements.items[number];
        size_t first = jitscope_code_index_rank(index, placement->start);
        if (!eviction->is_kept[number] || !placement->routes || first == 0)
            continue;
        steps[first - 1]++;
        steps[JITSCOPE_MAX(jitscope_code_index_rank(index, placement->start + placement->size), first) - 1]--;
    }
    for (size_t leaf = 0; leaf < index->leaf_count; leaf++) {
        depth += steps[leaf];
        if (latest[leaf] != JITSCOPE_NONE && !eviction->is_kept[latest[leaf]] &&
            (depth > 0 || may_be_inherited(eviction->map, space, leaf)))
            keep(eviction, latest[leaf]);
    }
    free(steps);
}

/* Keeps what answers questions about any time from `first` to `last`. */
static void keep_between(struct eviction *eviction, const struct jitscope_space *space, int64_t first,
                         int64_t last) {
    const struct jitscope_code_map *map = eviction->map;
    for (size_t i = 0; i < space->placements.count; i++) {
        const struct jitscope_code_placement *placement = &map->placements.items[space->placements.items[i]];
        bool is_live_object = placement->size == 0 && placement->until > first;
        if (is_live_object || (placement->routes && placement->from > first && placement->earliest <= last))
            keep(eviction, space->placements.items[i]);
    }
    uint32_t *latest = jitscope_must_allocate(space->index.leaf_count, sizeof *latest);
    bool has_ended = false;
    for (size_t leaf = 0; leaf < space->index.leaf_count; leaf++) {
        latest[leaf] = jitscope_code_index_latest(map, &space->index, leaf, first);
        if (latest[leaf] != JITSCOPE_NONE && map->placements.items[latest[leaf]].until > first)
            keep(eviction, latest[leaf]);
        else
            has_ended |= latest[leaf] != JITSCOPE_NONE;
    }
    if (has_ended)
        keep_what_hides(eviction, space, latest);
    free(latest);
}

static void mark_placements(struct eviction *eviction) {
    for (size_t i = 0; i < eviction->needs.count; i++) {
        struct jitscope_space *space = eviction->needs.items[i].space;
        if (space->indexed_count < space->placements.count)
            jitscope_code_index_build(eviction->map, space);
    }
    for (size_t i = 0; i < eviction->needs.count; i++) {
        const struct need *need = &eviction->needs.items[i];
        if (need->first_fork <= need->last_fork)
            keep_between(eviction, need->space, need->first_fork, need->last_fork);
        if (need->space->until >= eviction->time)
            keep_between(eviction, need->space, eviction->time, INT64_MAX);
    }
}

/* ---- Dropping the rest ---- */

static uint32_t renumbered(const uint32_t *numbers, uint32_t old) {
    return old == JITSCOPE_NONE ? old : numbers[old];
}

/* Returns each placement's new number, or JITSCOPE_NONE. */
static uint32_t *drop_placements(const struct eviction *eviction) {
    struct jitscope_code_map *map = eviction->map;
    uint32_t *numbers = jitscope_must_allocate(map->placements.count, sizeof *numbers), kept = 0;
    for (size_t i = 0; i < map->placements.count; i++) {
        numbers[i] = eviction->is_kept[i] ? kept : JITSCOPE_NONE;
        if (eviction->is_kept[i])
            map->placements.items[kept++] = map->placements.items[i];
    }
    map->placements.count = map->settled_placements = kept;
    return numbers;
}

static void drop_codes(struct jitscope_code_map *map, const uint32_t *placement_numbers,
                       void (*release)(void *payload)) {
    bool *is_kept = jitscope_must_allocate(map->codes.count, sizeof *is_kept);
    for (size_t i = 0; i < map->placements.count; i++)
        is_kept[map->placements.items[i].code] = true;
    for (size_t i = map->codes.count; i-- > 0;) {
        const struct jitscope_mapped_code *code = &map->codes.items[i];
        is_kept[i] |= !jitscope_route_has_places(code->route);
        if (is_kept[i] && code->object != JITSCOPE_NONE)
            is_kept[code->object] = true;
    }
    jitscope_table_free(&map->codes_by_id);
    uint32_t *numbers = jitscope_must_allocate(map->codes.count, sizeof *numbers), kept = 0;
    for (size_t i = 0; i < map->codes.count; i++) {
        struct jitscope_mapped_code code = map->codes.items[i];
        if (!is_kept[i]) {
            if (release)
                release(code.payload);
            continue;
        }
        code.object = renumbered(numbers, code.object);
        code.first = renumbered(placement_numbers, code.first);
        code.current = renumbered(placement_numbers, code.current);
        numbers[i] = kept;
        map->codes.items[kept++] = code;
        jitscope_must_succeed(jitscope_table_put(&map->codes_by_id, code.id, kept));
    }
    map->codes.count = kept;
    for (size_t i = 0; i < map->placements.count; i++)
        map->placements.items[i].code = numbers[map->placements.items[i].code];
    free(numbers);
    free(is_kept);
}

static bool is_needed(const struct eviction *eviction, const struct jitscope_space *space) {
    return jitscope_table_get(&eviction->needs_by_space, (uintptr_t)space);
}

static void drop_from_histories(const struct eviction *eviction) {
    struct jitscope_table old = eviction->map->histories;
    eviction->map->histories = (struct jitscope_table){0};
    for (size_t slot = 0; slot < old.capacity; slot++) {
        struct jitscope_pid_history *history = (void *)(uintptr_t)old.entries[slot].value;
        if (!history)
            continue;
        size_t kept = 0;
        for (size_t i = 0; i < history->spaces.count; i++)
            if (is_needed(eviction, history->spaces.items[i]))
                history->spaces.items[kept++] = history->spaces.items[i];
        history->spaces.count = kept;
        if (kept) {
            jitscope_must_succeed(
                jitscope_table_put(&eviction->map->histories, old.entries[slot].key, (uintptr_t)history));
        } else {
            free(history->spaces.items);
            free(history);
        }
    }
    jitscope_table_free(&old);
}

static void drop_spaces(const struct eviction *eviction, const uint32_t *placement_numbers) {
    struct jitscope_code_map *map = eviction->map;
    drop_from_histories(eviction);
    size_t kept = 0;
    for (size_t i = 0; i < map->spaces.count; i++) {
        struct jitscope_space *space = map->spaces.items[i];
        if (!is_needed(eviction, space)) {
            jitscope_code_map_free_space(space);
            continue;
        }
        size_t count = 0;
        for (size_t position = 0; position < space->placements.count; position++)
            if (placement_numbers[space->placements.items[position]] != JITSCOPE_NONE)
                space->placements.items[count++] = placement_numbers[space->placements.items[position]];
        space->placements.count = count;
        jitscope_code_index_drop(space);
        jitscope_duplicates_unlink(space);
        map->spaces.items[kept++] = space;
    }
    map->spaces.count = map->settled_spaces = kept;
}

void jitscope_code_map_forget(struct jitscope_code_map *map, int64_t time, void (*release)(void *payload)) {
    jitscope_code_map_settle(map);
    struct eviction eviction = {
        .map = map, .time = time, .is_kept = jitscope_must_allocate(map->placements.count, sizeof(bool))};
    find_needs(&eviction);
    mark_placements(&eviction);
    uint32_t *placement_numbers = drop_placements(&eviction);
    drop_codes(map, placement_numbers, release);
    drop_spaces(&eviction, placement_numbers);
    map->change_count = 0;
    free(placement_numbers);
    free(eviction.is_kept);
    free(eviction.needs.items);
    jitscope_table_free(&eviction.needs_by_space);
}

/* ---- Restating ---- */

static void restate_spaces(const struct jitscope_code_map *map, const struct jitscope_code_listener *listener,
                           void *context) {
    for (size_t slot = 0; slot < map->histories.capacity; slot++) {
        const struct jitscope_pid_history *history = (void *)(uintptr_t)map->histories.entries[slot].value;
        for (size_t i = 0; history && i < history->spaces.count; i++) {
            const struct jitscope_space *space = history->spaces.items[i];
            int64_t next = i + 1 < history->spaces.count ? history->spaces.items[i + 1]->from : INT64_MAX;
            listener->start(context, space->pid, space->parent_pid, space->from);
            if (space->until < next)
                listener->exit(context, space->pid, space->until);
        }
    }
}

static void restate_move(const struct jitscope_code_map *map, const struct jitscope_code_placement *ranges,
                         const struct jitscope_code_listener *listener, void *context) {
    const struct jitscope_mapped_code *code = &map->codes.items[ranges->code];
    uint64_t *addresses = jitscope_must_allocate(code->range_count, sizeof *addresses);
    for (size_t i = 0; i < code->range_count; i++)
        addresses[i] = ranges[i].start;
    struct jitscope_stamp stamp = {(pid_t)ranges->pid, code->route, (uint64_t)ranges->from,
                                   (uint64_t)(ranges->from - ranges->earliest)};
    listener->move(context, &stamp, code->id, addresses, code->range_count);
    free(addresses);
}

void jitscope_code_map_restate(const struct jitscope_code_map *map,
                               const struct jitscope_code_listener *listener, void *context) {
    restate_spaces(map, listener, context);
    for (size_t i = 0; i < map->codes.count; i++)
        listener->load(context, map->codes.items[i].payload);

    /* A code ends with the last of its placements that is left, which need not be its last. */
    int64_t *ends = jitscope_must_allocate(map->codes.count, sizeof *ends);
    for (size_t i = 0; i < map->codes.count; i++)
        ends[i] = map->codes.items[i].unloaded;
    for (uint32_t i = 0; i < map->placements.count; i++) {
        const struct jitscope_code_placement *placement = &map->placements.items[i];
        const struct jitscope_mapped_code *code = &map->codes.items[placement->code];
        if (placement->offset > 0)
            continue;
        if (i != code->first)
            restate_move(map, placement, listener, context);
        if (placement->pid == code->pid)
            ends[placement->code] = placement->until;
    }
    for (size_t i = 0; i < map->codes.count; i++) {
        const struct jitscope_mapped_code *code = &map->codes.items[i];
        if (ends[i] != INT64_MAX)
            listener->unload(context, &(struct jitscope_stamp){(pid_t)code->pid, code->route, ends[i], 0},
                             code->id);
    }
    free(ends);
}
