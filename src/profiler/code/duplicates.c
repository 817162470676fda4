#include "profiler/code/duplicates.h"

#include <string.h>

#include "base/clock.h"
#include "base/must.h"
#include "profiler/code/index.h"
#include "profiler/vm/vm.h"

/* How far apart one compilation's reports may be, beyond what their routes are unsure of. */
#define SLACK ((int64_t)(250 * JITSCOPE_MILLISECOND))

/* How many reuses of an address a buffered report may lag behind its duplicate. */
enum { MAX_LAG = 2048 };

struct member {
    int64_t from;
    uint32_t placement; /* the richest duplicate so far */
    uint8_t route;
    uint8_t routes; /* a bit for each duplicate's route; 0 once it has joined another member */
};

/* The placements at one address. */
struct group {
    struct jitscope_code_map *map;
    struct jitscope_space *space;
    JITSCOPE_ARRAY(struct member) members; /* by time */
};

static bool is_indexed(const struct jitscope_space *space, uint32_t placement) {
    return space->indexed_count > 0 && placement <= space->placements.items[space->indexed_count - 1];
}

/* The index is ordered by times that have just changed, and lists nothing that is superseded. */
static void supersede(const struct group *group, uint32_t loser, uint32_t winner) {
    struct jitscope_code_placement *placement = &group->map->placements.items[loser];
    struct jitscope_mapped_code *code = &group->map->codes.items[placement->code];
    placement->routes = 0;
    code->superseded |= code->first == loser;
    if (is_indexed(group->space, JITSCOPE_MIN(loser, winner)))
        jitscope_code_index_drop(group->space);
}

static bool have_equal_names(const struct jitscope_mapped_code *a, const struct jitscope_mapped_code *b) {
    return a->name && b->name && (a->name == b->name || strcmp(a->name, b->name) == 0);
}

/* ---- Amendments ---- */

static bool starts_library_report(const struct jitscope_code_map *map, uint32_t placement) {
    const struct jitscope_mapped_code *code = &map->codes.items[map->placements.items[placement].code];
    return code->route == JITSCOPE_ROUTE_LIBRARY && code->first == placement;
}

static bool amends(const struct jitscope_code_map *map, const struct jitscope_code_placement *now,
                   const struct jitscope_code_placement *before) {
    const struct jitscope_mapped_code *code = &map->codes.items[now->code],
                                      *earlier = &map->codes.items[before->code];
    if (code->range_count < earlier->range_count || before->until != JITSCOPE_MAX(now->from, 0) ||
        !have_equal_names(code, earlier))
        return false;
    for (uint32_t i = 0; i < earlier->range_count; i++)
        if (now[i].start != before[i].start || now[i].size != before[i].size)
            return false;
    return true;
}

static void merge_amendment(const struct group *group, uint32_t number) {
    struct jitscope_code_placement *placements = group->map->placements.items, *now = &placements[number];
    if (!now->late || !starts_library_report(group->map, number))
        return;
    uint32_t earlier = now->previous;
    while (earlier != JITSCOPE_NONE && !starts_library_report(group->map, earlier))
        earlier = placements[earlier].previous;
    if (earlier == JITSCOPE_NONE || !amends(group->map, now, &placements[earlier]))
        return;
    for (uint32_t i = 0; i < group->map->codes.items[placements[earlier].code].range_count; i++) {
        now[i].earliest = placements[earlier + i].earliest;
        now[i].from = placements[earlier + i].from;
        now[i].late = placements[earlier + i].late;
        supersede(group, earlier + i, number + i);
    }
}

/* ---- Duplicates ---- */

static struct jitscope_code_placement *placement_of(const struct group *group, const struct member *member) {
    return &group->map->placements.items[member->placement];
}

static struct jitscope_mapped_code *code_of(const struct group *group, const struct member *member) {
    return &group->map->codes.items[placement_of(group, member)->code];
}

static bool is_perf_file(unsigned route) {
    return route == JITSCOPE_ROUTE_PERF_MAP || route == JITSCOPE_ROUTE_JITDUMP;
}

static bool have_one_name(const struct group *group, const struct member *joiner,
                          const struct member *other) {
    const struct jitscope_mapped_code *a = code_of(group, joiner), *b = code_of(group, other);
    return have_equal_names(a, b) || (joiner->route == JITSCOPE_ROUTE_PERF_MAP && a->name && b->name &&
                                      jitscope_vm_names_match(a->name, b->name));
}

static bool may_be_duplicates(const struct group *group, const struct member *joiner,
                              const struct member *other, bool by_name) {
    if (!other->routes || (other->routes & joiner->routes))
        return false;
    if (by_name)
        return have_one_name(group, joiner, other);
    /* A JIT spells a name the same way in its map and its dump, but an object's DWARF has a spelling of its
     * own. */
    if (is_perf_file(joiner->route) && is_perf_file(other->route))
        return false;
    const struct jitscope_code_placement *a = placement_of(group, joiner), *b = placement_of(group, other);
    return a->size == b->size && a->earliest - SLACK <= b->from && b->earliest - SLACK <= a->from;
}

static struct member *nearest_duplicate(const struct group *group, size_t index, bool by_name) {
    struct member *joiner = &group->members.items[index], *nearest = NULL;
    int64_t nearest_distance = INT64_MAX;
    for (size_t i = index; i-- > 0 && index - i <= MAX_LAG;) {
        if (may_be_duplicates(group, joiner, &group->members.items[i], by_name)) {
            nearest = &group->members.items[i];
            nearest_distance = joiner->from - nearest->from;
            break;
        }
    }
    for (size_t i = index + 1; i < group->members.count && i - index <= MAX_LAG; i++) {
        struct member *later = &group->members.items[i];
        if (later->from - joiner->from >= nearest_distance)
            break;
        if (may_be_duplicates(group, joiner, later, by_name) &&
            placement_of(group, later)->earliest - SLACK <= joiner->from)
            return later;
    }
    return nearest;
}

static bool is_richer(const struct jitscope_mapped_code *a, const struct jitscope_mapped_code *b) {
    /* Between equals, the routes that can tell more, such as an unload, have the higher numbers. */
    int order = JITSCOPE_COMPARE(a->richness, b->richness);
    return order ? order > 0 : a->route > b->route;
}

static void join(const struct group *group, struct member *joiner, struct member *other) {
    bool joiner_wins = is_richer(code_of(group, joiner), code_of(group, other));
    struct member *rich = joiner_wins ? joiner : other, *poor = joiner_wins ? other : joiner;
    struct jitscope_code_placement *winner = placement_of(group, rich), *loser = placement_of(group, poor);

    /* The code was surely there once either had reported it. */
    if (loser->from < winner->from && loser->from >= winner->earliest - SLACK) {
        winner->from = loser->from;
        winner->earliest = JITSCOPE_MIN(JITSCOPE_MAX(winner->earliest, loser->earliest), winner->from);
    }
    if (loser->until > winner->from)
        winner->until = JITSCOPE_MIN(winner->until, loser->until);
    winner->routes |= loser->routes;
    supersede(group, poor->placement, rich->placement);
    other->placement = rich->placement;
    other->routes |= joiner->routes;
    joiner->routes = 0;
}

static void merge_group(const struct group *group) {
    /* The routes whose times are least exact choose first, so that the exact ones stay to be measured
     * against. */
    static const uint8_t joiners[] = {JITSCOPE_ROUTE_PERF_MAP, JITSCOPE_ROUTE_GDB, JITSCOPE_ROUTE_LIBRARY};
    for (int by_name = 1; by_name >= 0; by_name--) {
        for (size_t r = 0; r < JITSCOPE_COUNT_OF(joiners); r++) {
            for (size_t i = 0; i < group->members.count; i++) {
                struct member *joiner = &group->members.items[i];
                if (!joiner->routes || joiner->route != joiners[r])
                    continue;
                struct member *other = nearest_duplicate(group, i, by_name);
                if (other)
                    join(group, joiner, other);
            }
        }
    }
}

static bool has_several(unsigned routes) {
    return routes & (routes - 1);
}

static int compare_members(const void *left, const void *right) {
    const struct member *a = left, *b = right;
    return a->from != b->from ? JITSCOPE_COMPARE(a->from, b->from)
                              : JITSCOPE_COMPARE(a->placement, b->placement);
}

/* `last` is the last placement at its address. */
static void merge_duplicates(struct group *group, uint32_t last) {
    const struct jitscope_code_map *map = group->map;
    unsigned routes = 0;
    group->members.count = 0;
    for (uint32_t number = last; number != JITSCOPE_NONE; number = map->placements.items[number].previous) {
        const struct jitscope_code_placement *placement = &map->placements.items[number];
        if (placement->routes)
            JITSCOPE_MUST_APPEND(&group->members,
                                 (struct member){placement->from, number,
                                                 map->codes.items[placement->code].route, placement->routes});
        routes |= placement->routes;
    }
    if (group->members.count < 2 || !has_several(routes))
        return;
    JITSCOPE_ARRAY_SORT(&group->members, compare_members);
    merge_group(group);
}

/* ---- Both ---- */

static void link_placement(struct jitscope_code_placement *placements, uint32_t number,
                           struct jitscope_hash_index *latest) {
    struct jitscope_code_placement *placement = &placements[number];
    uint32_t hash = (uint32_t)jitscope_hash_u64(placement->start);
    jitscope_must_succeed(jitscope_hash_index_make_room(latest));
    struct jitscope_hash_slot *slot = jitscope_hash_index_first(latest, hash);
    while (slot->number && placements[slot->number - 1].start != placement->start)
        slot = jitscope_hash_index_next(latest, slot);
    placement->previous = slot->number - 1;
    placement->has_next = false;
    if (slot->number)
        placements[placement->previous].has_next = true;
    jitscope_hash_index_fill(latest, slot, hash, number + 1);
}

static void link_placements(struct jitscope_code_map *map, struct jitscope_space *space) {
    for (; space->linked_count < space->placements.count; space->linked_count++) {
        uint32_t number = space->placements.items[space->linked_count];
        if (map->placements.items[number].size)
            link_placement(map->placements.items, number, &space->latest);
    }
}

void jitscope_duplicates_unlink(struct jitscope_space *space) {
    jitscope_hash_index_free(&space->latest);
    space->linked_count = 0;
}

void jitscope_duplicates_merge(struct jitscope_code_map *map, struct jitscope_space *space,
                               uint32_t first_new) {
    if (!space->has_late_report && !has_several(space->routes))
        return;
    link_placements(map, space);
    struct group group = {.map = map, .space = space};
    const uint32_t *end = space->placements.items + space->placements.count, *first = end;
    while (first > space->placements.items && first[-1] >= first_new)
        first--;
    for (const uint32_t *number = first; space->has_late_report && number < end; number++)
        merge_amendment(&group, *number);
    for (const uint32_t *number = first; has_several(space->routes) && number < end; number++) {
        const struct jitscope_code_placement *placement = &map->placements.items[*number];
        if (placement->previous != JITSCOPE_NONE && !placement->has_next)
            merge_duplicates(&group, *number);
    }
    free(group.members.items);
    /* A reader gives all of its events at once, and needs no more links. */
    if (first == space->placements.items)
        jitscope_duplicates_unlink(space);
}
