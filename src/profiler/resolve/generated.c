#include "profiler/resolve/generated.h"

#include "base/must.h"

struct jitscope_generated *jitscope_generated_create(uint64_t id, enum jitscope_route route,
                                                     size_t range_count) {
    struct jitscope_generated *code =
        jitscope_must_allocate(1, sizeof *code + range_count * sizeof *code->ranges);
    code->references = 1;
    code->id = id;
    code->route = route;
    code->range_count = range_count;
    for (size_t i = 0; i < range_count; i++)
        code->ranges[i].owner = code;
    return code;
}

void jitscope_generated_release(struct jitscope_generated *code) {
    if (!code || --code->references > 0)
        return;
    jitscope_binary_release(code->object);
    free(code->eh_frame);
    free(code);
}

static void copy_unwind_data(struct jitscope_generated *code, const void *data, size_t size,
                             uint64_t address) {
    if (size == 0)
        return;
    code->eh_frame = memcpy(jitscope_must_allocate(size, 1), data, size);
    code->eh_frame_size = size;
    code->eh_frame_address = address;
}

struct jitscope_generated *jitscope_generated_from_code(uint64_t id, enum jitscope_route route,
                                                        const struct jitscope_code *code) {
    struct jitscope_generated *copy = jitscope_generated_create(id, route, code->range_count);
    for (size_t i = 0; i < code->range_count; i++)
        copy->ranges[i].span = (struct jitscope_interval){code->ranges[i].address, code->ranges[i].size};
    copy_unwind_data(copy, code->eh_frame, code->eh_frame_size, code->eh_frame_address);
    return copy;
}

struct jitscope_generated *jitscope_generated_moved(const struct jitscope_generated *code,
                                                    const struct jitscope_generated *place) {
    if (place->range_count != code->range_count)
        return NULL;
    uint64_t distance = place->ranges[0].span.start - code->ranges[0].span.start;
    for (size_t i = 1; i < code->range_count; i++)
        if (place->ranges[i].span.start - code->ranges[i].span.start != distance)
            return NULL;

    struct jitscope_generated *moved = jitscope_generated_create(code->id, code->route, code->range_count);
    for (size_t i = 0; i < code->range_count; i++)
        moved->ranges[i].span =
            (struct jitscope_interval){place->ranges[i].span.start, code->ranges[i].span.size};
    moved->distance = code->distance + distance;
    copy_unwind_data(moved, code->eh_frame, code->eh_frame_size, code->eh_frame_address);
    return moved;
}

bool jitscope_generated_rule(const struct jitscope_generated *code, uint16_t machine, uint64_t address,
                             struct jitscope_frame_rule *rule_out) {
    return jitscope_frame_rule_in_data(machine, code->eh_frame, code->eh_frame_size, code->eh_frame_address,
                                       address - code->distance, rule_out) == 0;
}
