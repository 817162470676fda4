#include "profiler/resolve/running_program.h"

static struct jitscope_generated_place find_in_map(const struct jitscope_running_program *program,
                                                   struct jitscope_code_map *map, uint64_t address) {
    return jitscope_generated_maps_find(map, program->loaded.memory.pid, address,
                                        program->loaded.memory.time);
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
    struct jitscope_code_place place = program->loaded_view.locate(&program->loaded, address);
    if (place.origin != JITSCOPE_CODE_GENERATED)
        return place;
    struct jitscope_generated_place generated = find_generated(program, address);
    return generated.code ? (struct jitscope_code_place){JITSCOPE_CODE_GENERATED, generated.code->id,
                                                         generated.first_address}
                          : place;
}

static bool read_rule(void *context, uint16_t machine, uint64_t address,
                      struct jitscope_frame_rule *rule_out) {
    struct jitscope_running_program *program = context;
    if (program->loaded_view.locate(&program->loaded, address).origin != JITSCOPE_CODE_GENERATED)
        return program->loaded_view.read_rule(&program->loaded, machine, address, rule_out);
    struct jitscope_generated_place generated = find_generated(program, address);
    const struct jitscope_generated *code = generated.code;
    if (code && !code->object)
        return jitscope_frame_rule_in_data(machine, code->eh_frame, code->eh_frame_size,
                                           code->eh_frame_address, generated.first_address, rule_out) == 0;
    struct jitscope_elf *image = code ? jitscope_binary_object_image(code->object, program->writer) : NULL;
    return image && jitscope_frame_rule_in_image(image, address, rule_out) == 0;
}

static size_t read_code(void *context, uint64_t address, uint8_t *bytes, size_t size) {
    struct jitscope_running_program *program = context;
    return program->loaded_view.read_code(&program->loaded, address, bytes, size);
}

static bool find_function(void *context, uint64_t address, struct jitscope_range *function_out) {
    struct jitscope_running_program *program = context;
    return program->loaded_view.find_function(&program->loaded, address, function_out);
}

static bool read_slot(void *context, uint64_t address, uint64_t *word_out) {
    struct jitscope_running_program *program = context;
    return program->loaded_view.read_slot(&program->loaded, address, word_out);
}

struct jitscope_code_view jitscope_running_program_view(struct jitscope_running_program *program,
                                                        uint64_t time) {
    program->loaded_view = jitscope_loaded_code_view(&program->loaded, time);
    return (struct jitscope_code_view){program, locate, read_rule, read_code, find_function, read_slot};
}

struct jitscope_raw_frame jitscope_running_program_frame(struct jitscope_running_program *program,
                                                         uint64_t address, bool sampled) {
    const struct jitscope_region *region = jitscope_address_space_find(&program->loaded.space, address);
    struct jitscope_raw_frame frame;
    struct jitscope_file_place place = jitscope_loaded_code_find(&program->loaded, region, address);
    if (place.binary && jitscope_binary_frame(place.binary, program->writer, place.offset, sampled, &frame))
        return frame;
    const struct jitscope_generated *code = find_in_map(program, &program->generated->objects, address).code;
    if (code)
        jitscope_binary_report(code->object, program->writer, address, sampled, &program->loaded.memory);
    return region && region->binary ? jitscope_binary_unread_frame(region->binary, program->writer, address)
                                    : (struct jitscope_raw_frame){0, address};
}
