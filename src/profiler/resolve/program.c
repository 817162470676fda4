#include "profiler/resolve/program.h"

#include "base/must.h"

void jitscope_program_inherit(struct jitscope_program *child, const struct jitscope_program *parent) {
    jitscope_address_space_copy(&child->space, &parent->space);
    jitscope_copied_text_inherit(&child->copied_text, &parent->copied_text);
    child->objects = jitscope_generated_set_share(parent->objects);
    child->functions = jitscope_generated_set_share(parent->functions);
}

void jitscope_program_deinit(struct jitscope_program *program) {
    jitscope_generated_set_release(program->objects);
    jitscope_generated_set_release(program->functions);
    jitscope_memory_free(&program->memory);
    jitscope_copied_text_free(&program->copied_text);
    jitscope_address_space_free(&program->space);
}

void jitscope_program_map(struct jitscope_program *program, struct jitscope_region region) {
    jitscope_copied_text_forget(&program->copied_text, &region);
    program->writes_jitdump |= region.is_jitdump;
    jitscope_address_space_map(&program->space, region);
}

void jitscope_program_load(struct jitscope_program *program, struct jitscope_generated *code) {
    /* Of an object's two reports, the library's has the module, the tier and the exact time. */
    const struct jitscope_generated *twin = jitscope_generated_set_get(program->objects, code->id);
    if (twin && twin->route == JITSCOPE_ROUTE_LIBRARY)
        return;
    if (code->object || code->eh_frame) {
        jitscope_generated_set_add(code->object ? &program->objects : &program->functions, code);
        return;
    }
    /* A function with no unwind data ends those that it lands on. One from another route may be its twin. */
    for (size_t i = 0; i < code->range_count; i++) {
        const struct jitscope_generated *old;
        while ((old = jitscope_generated_set_overlap(program->functions, code->ranges[i].span)) &&
               old->route == code->route)
            jitscope_generated_set_remove(&program->functions, old->id);
    }
}

void jitscope_program_move(struct jitscope_program *program, const struct jitscope_generated *code) {
    const struct jitscope_generated *old = jitscope_generated_set_get(program->functions, code->id);
    struct jitscope_generated *moved = old ? jitscope_generated_moved(old, code) : NULL;
    jitscope_generated_set_remove(&program->functions, code->id);
    if (moved)
        jitscope_generated_set_add(&program->functions, moved);
    jitscope_generated_release(moved);
}

void jitscope_program_unload(struct jitscope_program *program, uint64_t id) {
    jitscope_generated_set_remove(&program->objects, id);
    jitscope_generated_set_remove(&program->functions, id);
}

static struct jitscope_file_place find_in_file(struct jitscope_program *program,
                                               const struct jitscope_region *region, uint64_t address) {
    if (region && (!region->binary || region->may_be_copy))
        return jitscope_copied_text_find(&program->copied_text, region, address, &program->memory);
    if (!region || !jitscope_binary_mapped_image(region->binary))
        return (struct jitscope_file_place){0};
    return (struct jitscope_file_place){region->binary, jitscope_region_file_offset(region, address)};
}

/* A function's own unwind data goes first: an object that was never unloaded may still lie beneath it. */
static const struct jitscope_generated *find_generated(const struct jitscope_program *program,
                                                       uint64_t address) {
    const struct jitscope_generated *function = jitscope_generated_set_find(program->functions, address);
    return function ? function : jitscope_generated_set_find(program->objects, address);
}

static struct jitscope_code_place locate(void *context, uint64_t address) {
    struct jitscope_program *program = context;
    const struct jitscope_region *region = jitscope_address_space_find(&program->space, address);
    if (!region)
        return (struct jitscope_code_place){.origin = JITSCOPE_NOT_CODE};
    struct jitscope_file_place place = find_in_file(program, region, address);
    if (place.binary)
        return (struct jitscope_code_place){JITSCOPE_CODE_IN_FILE, jitscope_binary_serial(place.binary),
                                            place.offset};
    const struct jitscope_generated *code = find_generated(program, address);
    if (!code)
        return (struct jitscope_code_place){JITSCOPE_CODE_GENERATED, ~program->serial, address};
    return (struct jitscope_code_place){JITSCOPE_CODE_GENERATED, code->id, address - code->distance};
}

/* The image that has code at a place, with the address there; or NULL. */
static struct jitscope_elf *image_of(struct jitscope_file_place place, uint64_t *address_out) {
    struct jitscope_elf *image = jitscope_binary_mapped_image(place.binary);
    return jitscope_elf_address_of_offset(image, place.offset, address_out) ? image : NULL;
}

static bool read_rule(void *context, uint16_t machine, uint64_t address,
                      struct jitscope_frame_rule *rule_out) {
    struct jitscope_program *program = context;
    const struct jitscope_region *region = jitscope_address_space_find(&program->space, address);
    const struct jitscope_generated *code = region ? find_generated(program, address) : NULL;
    struct jitscope_file_place place = find_in_file(program, region, address);
    struct jitscope_elf *image = NULL;
    if (place.binary)
        image = image_of(place, &address);
    else if (code && code->object)
        image = jitscope_binary_object_image(code->object, program->writer);
    else if (code)
        return jitscope_generated_rule(code, machine, address, rule_out);
    return image && jitscope_frame_rule_in_image(image, address, rule_out) == 0;
}

static size_t read_code(void *context, uint64_t address, uint8_t *bytes, size_t size) {
    struct jitscope_program *program = context;
    const struct jitscope_region *region = jitscope_address_space_find(&program->space, address);
    if (!region)
        return 0;
    size = JITSCOPE_MIN(size, region->end - address);
    struct jitscope_file_place place = find_in_file(program, region, address);
    if (!place.binary)
        return jitscope_memory_read(&program->memory, address, bytes, size);
    struct jitscope_elf *image = image_of(place, &address);
    return image ? jitscope_elf_read_code(image, address, bytes, size) : 0;
}

struct jitscope_code_view jitscope_program_view(struct jitscope_program *program, uint64_t time) {
    program->memory.time = time;
    return (struct jitscope_code_view){program, locate, read_rule, read_code};
}

struct jitscope_raw_frame jitscope_program_frame(struct jitscope_program *program, uint64_t address,
                                                 bool sampled) {
    const struct jitscope_region *region = jitscope_address_space_find(&program->space, address);
    struct jitscope_raw_frame frame;
    struct jitscope_file_place place = find_in_file(program, region, address);
    if (place.binary && jitscope_binary_frame(place.binary, program->writer, place.offset, sampled, &frame))
        return frame;
    const struct jitscope_generated *code = jitscope_generated_set_find(program->objects, address);
    if (code)
        jitscope_binary_report(code->object, program->writer, address, sampled, &program->memory);
    return region && region->binary ? jitscope_binary_unread_frame(region->binary, program->writer, address)
                                    : (struct jitscope_raw_frame){0, address};
}
