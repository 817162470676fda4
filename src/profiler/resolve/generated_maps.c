#include "profiler/resolve/generated_maps.h"

#include "base/must.h"
#include "format/profiler/code.h"
#include "profiler/code/eviction.h"

void jitscope_generated_maps_free(struct jitscope_generated_maps *maps) {
    jitscope_code_map_free(&maps->functions, jitscope_generated_destroy);
    jitscope_code_map_free(&maps->objects, jitscope_generated_destroy);
}

void jitscope_generated_maps_start(struct jitscope_generated_maps *maps, pid_t pid, pid_t parent,
                                   uint64_t time) {
    jitscope_code_map_start(&maps->functions, (uint32_t)pid, (uint32_t)parent, (int64_t)time);
    jitscope_code_map_start(&maps->objects, (uint32_t)pid, (uint32_t)parent, (int64_t)time);
}

void jitscope_generated_maps_exit(struct jitscope_generated_maps *maps, pid_t pid, uint64_t time) {
    jitscope_code_map_exit(&maps->functions, (uint32_t)pid, (int64_t)time);
    jitscope_code_map_exit(&maps->objects, (uint32_t)pid, (int64_t)time);
}

/* An object that comes by two routes has one id. The library's report has the module, the tier and the exact
 * time. */
static void keep_better_report(struct jitscope_generated *known, struct jitscope_generated *code) {
    if (code->stamp.route == JITSCOPE_ROUTE_LIBRARY) {
        struct jitscope_binary *poorer = known->object;
        known->object = code->object;
        code->object = poorer;
    }
    jitscope_generated_destroy(code);
}

void jitscope_generated_maps_load(struct jitscope_generated_maps *maps, struct jitscope_generated *code) {
    struct jitscope_code_map *map = code->object ? &maps->objects : &maps->functions;
    uint32_t known = jitscope_code_map_code(map, code->id);
    if (known != JITSCOPE_NONE) {
        keep_better_report(map->codes.items[known].payload, code);
        return;
    }
    jitscope_code_map_load(map, &(struct jitscope_code_report){.id = code->id,
                                                               .stamp = code->stamp,
                                                               .name = code->name,
                                                               .payload = code,
                                                               .ranges = code->ranges,
                                                               .range_count = code->range_count,
                                                               .richness = code->eh_frame != NULL});
}

void jitscope_generated_maps_move(struct jitscope_generated_maps *maps, struct jitscope_generated *code) {
    uint64_t *addresses = jitscope_must_allocate(code->range_count, sizeof *addresses);
    for (size_t i = 0; i < code->range_count; i++)
        addresses[i] = code->ranges[i].address;
    jitscope_code_map_move(&maps->functions, &code->stamp, code->id, addresses, code->range_count);
    free(addresses);
    jitscope_generated_destroy(code);
}

void jitscope_generated_maps_unload(struct jitscope_generated_maps *maps, struct jitscope_generated *code) {
    if (!jitscope_code_map_unload(&maps->objects, &code->stamp, code->id))
        jitscope_code_map_unload(&maps->functions, &code->stamp, code->id);
    jitscope_generated_destroy(code);
}

void jitscope_generated_maps_trim(struct jitscope_generated_maps *maps, uint64_t time) {
    if (jitscope_code_map_should_forget(&maps->functions))
        jitscope_code_map_forget(&maps->functions, (int64_t)time, jitscope_generated_destroy);
    if (jitscope_code_map_should_forget(&maps->objects))
        jitscope_code_map_forget(&maps->objects, (int64_t)time, jitscope_generated_destroy);
}

struct jitscope_generated_place jitscope_generated_maps_find(struct jitscope_code_map *map, pid_t pid,
                                                             uint64_t address, uint64_t time) {
    if (map->codes.count == 0)
        return (struct jitscope_generated_place){0};
    struct jitscope_occupants occupants;
    jitscope_code_map_find(map, jitscope_code_map_space(map, (uint32_t)pid, (int64_t)time), address,
                           (int64_t)time, &occupants);
    if (occupants.count == 0)
        return (struct jitscope_generated_place){0};
    /* Where the times leave it open, new code is the likelier to be running. */
    const struct jitscope_code_placement *placement =
        &map->placements.items[occupants.candidates[occupants.count - 1]];
    const struct jitscope_generated *code = map->codes.items[placement->code].payload;
    struct jitscope_code as_loaded = {.ranges = code->ranges, .range_count = code->range_count};
    uint32_t offset = placement->offset + (uint32_t)(address - placement->start);
    return (struct jitscope_generated_place){code, jitscope_code_address_of(&as_loaded, offset)};
}
