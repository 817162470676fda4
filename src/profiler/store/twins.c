/* One piece of code may arrive by several routes: node writes a map and a dump, and lli a dump and an object.
 * Twins start at one address of one process, come by different routes, and agree in name or, failing that, in
 * size and time. The richer twin stays, with the better of their two times. */
#include "base/clock.h"
#include "base/must.h"
#include "profiler/store/loader.h"
#include "profiler/vm/vm.h"

/* How far apart one compilation's reports may be, beyond what their routes are unsure of. */
#define SLACK ((int64_t)(250 * JITSCOPE_MILLISECOND))

/* How many reuses of an address a buffered report may lag behind its twin. */
enum { MAX_LAG = 2048 };

struct member {
    uint64_t start;
    int64_t from;
    uint32_t space;
    uint32_t placement; /* the richest twin so far */
    uint8_t route;
    uint8_t routes; /* a bit for each twin's route; 0 once it has joined another member */
};

struct group {
    struct jitscope_loader *loader;
    struct member *members; /* at one address, by time */
    size_t count;
};

static int compare_members(const void *left, const void *right) {
    const struct member *a = left, *b = right;
    if (a->space != b->space)
        return JITSCOPE_COMPARE(a->space, b->space);
    if (a->start != b->start)
        return JITSCOPE_COMPARE(a->start, b->start);
    return a->from != b->from ? JITSCOPE_COMPARE(a->from, b->from)
                              : JITSCOPE_COMPARE(a->placement, b->placement);
}

static struct jitscope_placement *placement_of(const struct group *group, const struct member *member) {
    return &group->loader->map.placements.items[member->placement];
}

static struct jitscope_description *description_of(const struct group *group, const struct member *member) {
    return &group->loader->descriptions.items[placement_of(group, member)->description];
}

static bool is_perf_file(unsigned route) {
    return route == JITSCOPE_ROUTE_PERF_MAP || route == JITSCOPE_ROUTE_JITDUMP;
}

static bool have_one_name(const struct group *group, const struct member *joiner,
                          const struct member *other) {
    uint32_t joiners = description_of(group, joiner)->name, others = description_of(group, other)->name;
    if (joiners == others || joiner->route != JITSCOPE_ROUTE_PERF_MAP)
        return joiners == others;
    const struct jitscope_strings *texts = &group->loader->recording->texts;
    return joiners && others &&
           jitscope_vm_names_match(jitscope_strings_text(texts, joiners),
                                   jitscope_strings_text(texts, others));
}

static bool may_be_twins(const struct group *group, const struct member *joiner, const struct member *other,
                         bool by_name) {
    if (!other->routes || (other->routes & joiner->routes))
        return false;
    if (by_name)
        return have_one_name(group, joiner, other);
    /* A JIT spells a name the same way in its map and its dump, but an object's DWARF has a spelling of its
     * own. */
    if (is_perf_file(joiner->route) && is_perf_file(other->route))
        return false;
    const struct jitscope_placement *a = placement_of(group, joiner), *b = placement_of(group, other);
    return a->size == b->size && a->earliest - SLACK <= b->from && b->earliest - SLACK <= a->from;
}

static struct member *nearest_twin(const struct group *group, size_t index, bool by_name) {
    struct member *joiner = &group->members[index], *nearest = NULL;
    int64_t nearest_distance = INT64_MAX;
    for (size_t i = index; i-- > 0 && index - i <= MAX_LAG;) {
        if (may_be_twins(group, joiner, &group->members[i], by_name)) {
            nearest = &group->members[i];
            nearest_distance = joiner->from - nearest->from;
            break;
        }
    }
    for (size_t i = index + 1; i < group->count && i - index <= MAX_LAG; i++) {
        struct member *later = &group->members[i];
        if (later->from - joiner->from >= nearest_distance)
            break;
        if (may_be_twins(group, joiner, later, by_name) &&
            placement_of(group, later)->earliest - SLACK <= joiner->from)
            return later;
    }
    return nearest;
}

static bool is_richer(const struct jitscope_description *a, const struct jitscope_description *b) {
    /* Between equals, the routes that can tell more, such as an unload, have the higher numbers. */
    int order = JITSCOPE_COMPARE(a->flags & JITSCOPE_CODE_RICHNESS, b->flags & JITSCOPE_CODE_RICHNESS);
    return order ? order > 0 : a->route > b->route;
}

static void join(const struct group *group, struct member *joiner, struct member *twin) {
    bool joiner_wins = is_richer(description_of(group, joiner), description_of(group, twin));
    struct member *rich = joiner_wins ? joiner : twin, *poor = joiner_wins ? twin : joiner;
    struct jitscope_placement *winner = placement_of(group, rich), *loser = placement_of(group, poor);

    /* The code was surely there once either had reported it. */
    if (loser->from < winner->from && loser->from >= winner->earliest - SLACK) {
        winner->from = loser->from;
        winner->earliest = JITSCOPE_MIN(JITSCOPE_MAX(winner->earliest, loser->earliest), winner->from);
    }
    if (loser->until > winner->from)
        winner->until = JITSCOPE_MIN(winner->until, loser->until);
    loser->superseded = true;
    if (description_of(group, poor)->first_range == poor->placement)
        description_of(group, poor)->superseded = true;

    twin->placement = rich->placement;
    twin->routes |= joiner->routes;
    joiner->routes = 0;
}

static void merge_group(const struct group *group) {
    /* The routes whose times are least exact choose first, so that the exact ones stay to be measured
     * against. */
    static const uint8_t joiners[] = {JITSCOPE_ROUTE_PERF_MAP, JITSCOPE_ROUTE_GDB, JITSCOPE_ROUTE_LIBRARY};
    for (int by_name = 1; by_name >= 0; by_name--) {
        for (size_t r = 0; r < JITSCOPE_COUNT_OF(joiners); r++) {
            for (size_t i = 0; i < group->count; i++) {
                struct member *joiner = &group->members[i];
                if (!joiner->routes || joiner->route != joiners[r])
                    continue;
                struct member *twin = nearest_twin(group, i, by_name);
                if (twin)
                    join(group, joiner, twin);
            }
        }
    }
}

static bool has_several(unsigned routes) {
    return routes & (routes - 1);
}

void jitscope_loader_merge_twins(struct jitscope_loader *loader) {
    size_t count = loader->map.placements.count;
    struct member *members = jitscope_must_allocate(count, sizeof *members);
    unsigned all_routes = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct jitscope_placement *placement = &loader->map.placements.items[i];
        uint8_t route = loader->descriptions.items[placement->description].route;
        uint8_t routes = placement->superseded ? 0 : 1U << route;
        members[i] = (struct member){placement->start, placement->from, placement->space, i, route, routes};
        all_routes |= members[i].routes;
    }
    if (has_several(all_routes)) {
        qsort(members, count, sizeof *members, compare_members);
        for (size_t first = 0, end = 0; first < count; first = end) {
            unsigned routes = 0;
            while (end < count && members[end].start == members[first].start &&
                   members[end].space == members[first].space)
                routes |= members[end++].routes;
            if (has_several(routes))
                merge_group(&(struct group){loader, &members[first], end - first});
        }
    }
    free(members);
}
