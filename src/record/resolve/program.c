#include "record/resolve/program.h"

#include "base/must.h"

void jitscope_program_inherit(struct jitscope_program *child, const struct jitscope_program *parent) {
    jitscope_address_space_copy(&child->space, &parent->space);
    child->copied_text.copied_binary = parent->copied_text.copied_binary;
    child->objects = jitscope_generated_set_share(parent->objects);
    child->functions = jitscope_generated_set_share(parent->functions);
}

void jitscope_program_deinit(struct jitscope_program *program) {
    jitscope_generated_set_release(program->objects);
    jitscope_generated_set_release(program->functions);
    jitscope_memory_free(&program->memory);
    jitscope_table_free(&program->copied_text.verdicts);
    jitscope_address_space_free(&program->space);
}

void jitscope_program_map(struct jitscope_program *program, struct jitscope_region region) {
    if (jitscope_address_space_would_change_a_binary(&program->space, region))
        jitscope_table_free(&program->copied_text.verdicts);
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

/* The image whose code is at an address in a region; NULL for generated code, or a file that is unread. */
static struct jitscope_elf *image_at(struct jitscope_program *program, const struct jitscope_region *region,
                                     uint64_t address) {
    if (!region || !region->binary ||
        (region->may_be_copy &&
         !jitscope_copied_text_holds(&program->copied_text, region, address, &program->memory)))
        return NULL;
    return jitscope_binary_mapped_image(region->binary);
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
    if (image_at(program, region, address))
        return (struct jitscope_code_place){JITSCOPE_CODE_IN_FILE, jitscope_binary_serial(region->binary),
                                            jitscope_region_file_offset(region, address)};
    const struct jitscope_generated *code = find_generated(program, address);
    if (!code)
        return (struct jitscope_code_place){JITSCOPE_CODE_GENERATED, ~program->serial, address};
    return (struct jitscope_code_place){JITSCOPE_CODE_GENERATED, code->id, address - code->distance};
}

/* Makes `*address` one of the image's own. */
static bool translate(struct jitscope_elf *image, const struct jitscope_region *region, uint64_t *address) {
    return jitscope_elf_address_of_offset(image, jitscope_region_file_offset(region, *address), address);
}

static bool read_rule(void *context, uint64_t address, struct jitscope_frame_rule *rule_out) {
    struct jitscope_program *program = context;
    const struct jitscope_region *region = jitscope_address_space_find(&program->space, address);
    struct jitscope_elf *image = image_at(program, region, address);
    if (image)
        return translate(image, region, &address) &&
               jitscope_frame_rule_in_image(image, address, rule_out) == 0;
    const struct jitscope_generated *code = region ? find_generated(program, address) : NULL;
    if (!code || !code->object)
        return code && jitscope_generated_rule(code, address, rule_out);
    image = jitscope_binary_object_image(code->object, program->writer);
    return image && jitscope_frame_rule_in_image(image, address, rule_out) == 0;
}

static size_t read_code(void *context, uint64_t address, uint8_t *bytes, size_t size) {
    struct jitscope_program *program = context;
    const struct jitscope_region *region = jitscope_address_space_find(&program->space, address);
    if (!region)
        return 0;
    size = JITSCOPE_MIN(size, region->end - address);
    struct jitscope_elf *image = image_at(program, region, address);
    if (!image)
        return jitscope_memory_read(&program->memory, address, bytes, size);
    return translate(image, region, &address) ? jitscope_elf_read_code(image, address, bytes, size) : 0;
}

struct jitscope_code_view jitscope_program_view(struct jitscope_program *program, uint64_t time) {
    program->memory.time = time;
    return (struct jitscope_code_view){program, locate, read_rule, read_code};
}

struct jitscope_raw_frame jitscope_program_frame(struct jitscope_program *program, uint64_t address,
                                                 bool sampled) {
    const struct jitscope_region *region = jitscope_address_space_find(&program->space, address);
    struct jitscope_raw_frame frame;
    if (image_at(program, region, address) &&
        jitscope_binary_frame(region->binary, program->writer, jitscope_region_file_offset(region, address),
                              sampled, &frame))
        return frame;
    const struct jitscope_generated *code = jitscope_generated_set_find(program->objects, address);
    if (code)
        jitscope_binary_report(code->object, program->writer, address, sampled, &program->memory);
    return region && region->binary ? jitscope_binary_unread_frame(region->binary, program->writer, address)
                                    : (struct jitscope_raw_frame){0, address};
}
