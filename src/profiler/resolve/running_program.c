#include "profiler/resolve/running_program.h"

#include "base/must.h"

void jitscope_running_program_inherit(struct jitscope_running_program *child,
                                      const struct jitscope_running_program *parent) {
    jitscope_address_space_copy(&child->space, &parent->space);
    jitscope_copied_text_inherit(&child->copied_text, &parent->copied_text);
}

void jitscope_running_program_deinit(struct jitscope_running_program *program) {
    jitscope_memory_free(&program->memory);
    jitscope_copied_text_free(&program->copied_text);
    jitscope_address_space_free(&program->space);
}

void jitscope_running_program_map(struct jitscope_running_program *program, struct jitscope_region region) {
    jitscope_copied_text_forget(&program->copied_text, &region);
    program->writes_jitdump |= region.is_jitdump;
    jitscope_address_space_map(&program->space, region);
}

static struct jitscope_file_place find_in_file(struct jitscope_running_program *program,
                                               const struct jitscope_region *region, uint64_t address) {
    if (region && (!region->binary || region->may_be_copy))
        return jitscope_copied_text_find(&program->copied_text, region, address, &program->memory);
    if (!region || !jitscope_binary_mapped_image(region->binary))
        return (struct jitscope_file_place){0};
    return (struct jitscope_file_place){region->binary, jitscope_region_file_offset(region, address)};
}

static struct jitscope_generated_place find_in_map(const struct jitscope_running_program *program,
                                                   struct jitscope_code_map *map, uint64_t address) {
    return jitscope_generated_maps_find(map, program->memory.pid, address, program->memory.time);
}

/* A function's own unwind data goes first: an object that was never unloaded may still lie beneath it. */
static struct jitscope_generated_place find_generated(const struct jitscope_running_program *program,
                                                      uint64_t address) {
    struct jitscope_generated_place place = find_in_map(program, &program->generated->functions, address);
    return place.code && place.code->eh_frame ? place
                                              : find_in_map(program, &program->generated->objects, address);
}

static struct jitscope_code_place locate(void *context, uint64_t address) {
    struct jitscope_running_program *program = context;
    const struct jitscope_region *region = jitscope_address_space_find(&program->space, address);
    if (!region)
        return (struct jitscope_code_place){.origin = JITSCOPE_NOT_CODE};
    struct jitscope_file_place place = find_in_file(program, region, address);
    if (place.binary)
        return (struct jitscope_code_place){JITSCOPE_CODE_IN_FILE, jitscope_binary_serial(place.binary),
                                            place.offset};
    struct jitscope_generated_place generated = find_generated(program, address);
    if (!generated.code)
        return (struct jitscope_code_place){JITSCOPE_CODE_GENERATED, ~program->serial, address};
    return (struct jitscope_code_place){JITSCOPE_CODE_GENERATED, generated.code->id, generated.first_address};
}

/* The image that has code at a place, with the address there; or NULL. */
static struct jitscope_elf *image_of(struct jitscope_file_place place, uint64_t *address_out) {
    struct jitscope_elf *image = jitscope_binary_mapped_image(place.binary);
    return jitscope_elf_address_of_offset(image, place.offset, address_out) ? image : NULL;
}

static bool read_rule(void *context, uint16_t machine, uint64_t address,
                      struct jitscope_frame_rule *rule_out) {
    struct jitscope_running_program *program = context;
    const struct jitscope_region *region = jitscope_address_space_find(&program->space, address);
    struct jitscope_generated_place generated =
        region ? find_generated(program, address) : (struct jitscope_generated_place){0};
    const struct jitscope_generated *code = generated.code;
    struct jitscope_file_place place = find_in_file(program, region, address);
    struct jitscope_elf *image = NULL;
    if (place.binary)
        image = image_of(place, &address);
    else if (code && code->object)
        image = jitscope_binary_object_image(code->object, program->writer);
    else if (code)
        return jitscope_frame_rule_in_data(machine, code->eh_frame, code->eh_frame_size,
                                           code->eh_frame_address, generated.first_address, rule_out) == 0;
    return image && jitscope_frame_rule_in_image(image, address, rule_out) == 0;
}

static size_t read_code(void *context, uint64_t address, uint8_t *bytes, size_t size) {
    struct jitscope_running_program *program = context;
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

struct jitscope_code_view jitscope_running_program_view(struct jitscope_running_program *program,
                                                        uint64_t time) {
    program->memory.time = time;
    return (struct jitscope_code_view){program, locate, read_rule, read_code};
}

struct jitscope_raw_frame jitscope_running_program_frame(struct jitscope_running_program *program,
                                                         uint64_t address, bool sampled) {
    const struct jitscope_region *region = jitscope_address_space_find(&program->space, address);
    struct jitscope_raw_frame frame;
    struct jitscope_file_place place = find_in_file(program, region, address);
    if (place.binary && jitscope_binary_frame(place.binary, program->writer, place.offset, sampled, &frame))
        return frame;
    const struct jitscope_generated *code = find_in_map(program, &program->generated->objects, address).code;
    if (code)
        jitscope_binary_report(code->object, program->writer, address, sampled, &program->memory);
    return region && region->binary ? jitscope_binary_unread_frame(region->binary, program->writer, address)
                                    : (struct jitscope_raw_frame){0, address};
}
