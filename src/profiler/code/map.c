/* Takes events, and sorts them into address spaces. */
#include "profiler/code/map.h"

#include "base/must.h"
#include "profiler/code/duplicates.h"
#include "profiler/code/index.h"

void jitscope_code_map_free_space(struct jitscope_space *space) {
    jitscope_code_index_drop(space);
    jitscope_duplicates_unlink(space);
    free(space->placements.items);
    free(space);
}

void jitscope_code_map_free(struct jitscope_code_map *map, void (*release)(void *payload)) {
    for (size_t i = 0; release && i < map->codes.count; i++)
        release(map->codes.items[i].payload);
    for (size_t i = 0; i < map->spaces.count; i++)
        jitscope_code_map_free_space(map->spaces.items[i]);
    for (size_t i = 0; i < map->histories.capacity; i++) {
        struct jitscope_pid_history *history = (void *)(uintptr_t)map->histories.entries[i].value;
        if (history)
            free(history->spaces.items);
        free(history);
    }
    jitscope_table_free(&map->histories);
    jitscope_table_free(&map->codes_by_id);
    free(map->spaces.items);
    free(map->placements.items);
    free(map->codes.items);
    *map = (struct jitscope_code_map){0};
}

/* ---- Spaces ---- */

static size_t count_started_by(const struct jitscope_pid_history *history, int64_t time) {
    size_t low = 0, high = history->spaces.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (history->spaces.items[middle]->from <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* What is older than a process's first space, such as the code found on attaching, belongs to that space. */
static struct jitscope_space *find_space(const struct jitscope_code_map *map, uint32_t pid, int64_t time) {
    const struct jitscope_pid_history *history = jitscope_table_get_pointer(&map->histories, pid);
    if (!history)
        return NULL;
    size_t count = count_started_by(history, time);
    return history->spaces.items[count ? count - 1 : 0];
}

static struct jitscope_space *add_space(struct jitscope_code_map *map, uint32_t pid, uint32_t parent,
                                        int64_t time) {
    struct jitscope_pid_history *history = jitscope_table_get_pointer(&map->histories, pid);
    if (!history) {
        history = jitscope_must_allocate(1, sizeof *history);
        jitscope_must_succeed(jitscope_table_put(&map->histories, pid, (uintptr_t)history));
    }
    size_t position = count_started_by(history, time), count = history->spaces.count;
    struct jitscope_space *earlier = position ? history->spaces.items[position - 1] : NULL;
    if (earlier && earlier->from == time && earlier->parent_pid == parent)
        return earlier;

    struct jitscope_space *space = jitscope_must_allocate(1, sizeof *space);
    *space = (struct jitscope_space){.pid = pid, .parent_pid = parent, .from = time};
    space->until = position < count ? history->spaces.items[position]->from : INT64_MAX;
    if (earlier)
        earlier->until = JITSCOPE_MIN(earlier->until, time);
    JITSCOPE_MUST_APPEND(&history->spaces, space);
    struct jitscope_space **place = &history->spaces.items[position];
    memmove(place + 1, place, (count - position) * sizeof *place);
    *place = space;
    JITSCOPE_MUST_APPEND(&map->spaces, space);
    map->change_count++;
    return space;
}

void jitscope_code_map_start(struct jitscope_code_map *map, uint32_t pid, uint32_t parent, int64_t time) {
    add_space(map, pid, parent, time);
}

static struct jitscope_space *find_or_add_space(struct jitscope_code_map *map, uint32_t pid, int64_t time) {
    struct jitscope_space *space = find_space(map, pid, time);
    return space ? space : add_space(map, pid, 0, 0);
}

void jitscope_code_map_exit(struct jitscope_code_map *map, uint32_t pid, int64_t time) {
    struct jitscope_space *space = find_or_add_space(map, pid, time);
    space->until = JITSCOPE_MIN(space->until, time);
    map->change_count++;
}

/* ---- Code ---- */

static struct jitscope_code_placement place(const struct jitscope_stamp *stamp, uint32_t code,
                                            enum jitscope_route route, uint64_t start) {
    return (struct jitscope_code_placement){.start = start,
                                            .earliest = (int64_t)(stamp->time - stamp->uncertainty),
                                            .from = (int64_t)stamp->time,
                                            .until = INT64_MAX,
                                            .code = code,
                                            .pid = (uint32_t)stamp->pid,
                                            .previous = JITSCOPE_NONE,
                                            .routes = 1U << route};
}

void jitscope_code_map_load(struct jitscope_code_map *map, const struct jitscope_code_report *report) {
    const struct jitscope_stamp *stamp = &report->stamp;
    uint32_t index = (uint32_t)map->codes.count;
    bool has_place = jitscope_route_has_places(stamp->route);
    uint32_t first = has_place ? (uint32_t)map->placements.count : JITSCOPE_NONE;
    JITSCOPE_MUST_APPEND(&map->codes,
                         (struct jitscope_mapped_code){.id = report->id,
                                                       .name = report->name,
                                                       .payload = report->payload,
                                                       .unloaded = INT64_MAX,
                                                       .pid = (uint32_t)stamp->pid,
                                                       .object = jitscope_code_map_code(map, report->object),
                                                       .first = first,
                                                       .current = first,
                                                       .range_count = (uint32_t)report->range_count,
                                                       .route = (uint8_t)stamp->route,
                                                       .richness = report->richness});
    if (report->id != map->codes.count)
        jitscope_must_succeed(jitscope_table_put(&map->codes_by_id, report->id, map->codes.count));
    map->change_count++;

    if (has_place && report->range_count == 0)
        JITSCOPE_MUST_APPEND(&map->placements, place(stamp, index, stamp->route, 0));
    for (uint32_t i = 0, offset = 0; has_place && i < report->range_count; i++) {
        struct jitscope_code_placement range = place(stamp, index, stamp->route, report->ranges[i].address);
        range.size = (uint32_t)report->ranges[i].size;
        range.offset = offset;
        range.late = report->late;
        offset += range.size;
        JITSCOPE_MUST_APPEND(&map->placements, range);
    }
}

bool jitscope_code_map_move(struct jitscope_code_map *map, const struct jitscope_stamp *stamp, uint64_t id,
                            const uint64_t *addresses, size_t count) {
    uint32_t index = jitscope_code_map_code(map, id), moved_to = (uint32_t)map->placements.count;
    struct jitscope_mapped_code *code = index == JITSCOPE_NONE ? NULL : &map->codes.items[index];
    if (!code || count == 0 || count != code->range_count || code->current == JITSCOPE_NONE)
        return false;
    for (size_t i = 0; i < count; i++) {
        struct jitscope_code_placement *old = &map->placements.items[code->current + i];
        struct jitscope_code_placement range = place(stamp, index, code->route, addresses[i]);
        range.size = old->size;
        range.offset = old->offset;
        /* A forked child that moves its copy leaves the parent's where it is. */
        if (old->pid == range.pid)
            old->until = range.from;
        JITSCOPE_MUST_APPEND(&map->placements, range);
    }
    if ((uint32_t)stamp->pid == code->pid)
        code->current = moved_to;
    map->change_count++;
    return true;
}

bool jitscope_code_map_unload(struct jitscope_code_map *map, const struct jitscope_stamp *stamp,
                              uint64_t id) {
    uint32_t index = jitscope_code_map_code(map, id);
    struct jitscope_mapped_code *code = index == JITSCOPE_NONE ? NULL : &map->codes.items[index];
    if (!code || code->pid != (uint32_t)stamp->pid)
        return false;
    code->unloaded = JITSCOPE_MAX((int64_t)stamp->time, 0);
    for (size_t i = 0; code->current < map->settled_placements && i < JITSCOPE_MAX(code->range_count, 1);
         i++) {
        struct jitscope_code_placement *placement = &map->placements.items[code->current + i];
        placement->until = JITSCOPE_MIN(placement->until, code->unloaded);
    }
    map->change_count++;
    return true;
}

/* ---- Settling ---- */

static void apply_unload(const struct jitscope_code_map *map, struct jitscope_code_placement *placement) {
    const struct jitscope_mapped_code *code = &map->codes.items[placement->code];
    int64_t unloaded = code->unloaded;
    if (unloaded == INT64_MAX && code->object != JITSCOPE_NONE)
        unloaded = map->codes.items[code->object].unloaded;
    if (placement->pid == code->pid)
        placement->until = JITSCOPE_MIN(placement->until, unloaded);
}

void jitscope_code_map_settle(struct jitscope_code_map *map) {
    uint32_t first_new = (uint32_t)map->settled_placements;
    JITSCOPE_ARRAY(struct jitscope_space *) changed = {0};
    for (uint32_t i = first_new; i < map->placements.count; i++) {
        struct jitscope_code_placement *placement = &map->placements.items[i];
        struct jitscope_space *space = find_or_add_space(map, placement->pid, placement->from);
        if (space->placements.count == 0 || space->placements.items[space->placements.count - 1] < first_new)
            JITSCOPE_MUST_APPEND(&changed, space);
        JITSCOPE_MUST_APPEND(&space->placements, i);
        if (placement->size)
            space->routes |= placement->routes;
        space->has_late_report |= placement->late && placement->routes == 1U << JITSCOPE_ROUTE_LIBRARY;
        apply_unload(map, placement);
    }
    map->settled_placements = map->placements.count;
    for (; map->settled_spaces < map->spaces.count; map->settled_spaces++) {
        struct jitscope_space *space = map->spaces.items[map->settled_spaces];
        space->parent = space->parent_pid ? find_space(map, space->parent_pid, space->from) : NULL;
    }
    for (size_t i = 0; i < changed.count; i++)
        jitscope_duplicates_merge(map, changed.items[i], first_new);
    free(changed.items);
}

struct jitscope_space *jitscope_code_map_space(struct jitscope_code_map *map, uint32_t pid, int64_t time) {
    if (map->settled_placements < map->placements.count || map->settled_spaces < map->spaces.count)
        jitscope_code_map_settle(map);
    return find_space(map, pid, time);
}
