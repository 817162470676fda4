#include "profiler/symbols/loaded_code.h"

#include "profiler/symbols/binary.h"

void jitscope_loaded_code_inherit(struct jitscope_loaded_code *child,
                                  const struct jitscope_loaded_code *parent) {
    jitscope_address_space_copy(&child->space, &parent->space);
    jitscope_copied_text_inherit(&child->copied_text, &parent->copied_text);
}

void jitscope_loaded_code_deinit(struct jitscope_loaded_code *code) {
    jitscope_memory_free(&code->memory);
    jitscope_copied_text_free(&code->copied_text);
    jitscope_address_space_free(&code->space);
}

void jitscope_loaded_code_map(struct jitscope_loaded_code *code, struct jitscope_region region) {
    jitscope_copied_text_forget(&code->copied_text, &region);
    jitscope_address_space_map(&code->space, region);
}

struct jitscope_file_place jitscope_loaded_code_find(struct jitscope_loaded_code *code,
                                                     const struct jitscope_region *region, uint64_t address) {
    if (region && (!region->binary || region->may_be_copy))
        return jitscope_copied_text_find(&code->copied_text, region, address, &code->memory);
    if (!region || !jitscope_binary_mapped_image(region->binary))
        return (struct jitscope_file_place){0};
    return (struct jitscope_file_place){region->binary, jitscope_region_file_offset(region, address)};
}

static struct jitscope_code_place locate(void *context, uint64_t address) {
    struct jitscope_loaded_code *code = context;
    const struct jitscope_region *region = jitscope_address_space_find(&code->space, address);
    if (!region)
        return (struct jitscope_code_place){.origin = JITSCOPE_NOT_CODE};
    struct jitscope_file_place place = jitscope_loaded_code_find(code, region, address);
    if (!place.binary)
        return (struct jitscope_code_place){JITSCOPE_CODE_GENERATED, ~code->serial, address};
    return (struct jitscope_code_place){JITSCOPE_CODE_IN_FILE, jitscope_binary_serial(place.binary),
                                        place.offset};
}

/* The image that has code at a place, with the address there; or NULL. */
static struct jitscope_elf *image_of(struct jitscope_file_place place, uint64_t *address_out) {
    struct jitscope_elf *image = jitscope_binary_mapped_image(place.binary);
    return jitscope_elf_address_of_offset(image, place.offset, address_out) ? image : NULL;
}

static bool read_rule(void *context, uint16_t machine, uint64_t address,
                      struct jitscope_frame_rule *rule_out) {
    (void)machine;
    struct jitscope_loaded_code *code = context;
    struct jitscope_file_place place =
        jitscope_loaded_code_find(code, jitscope_address_space_find(&code->space, address), address);
    struct jitscope_elf *image = place.binary ? image_of(place, &address) : NULL;
    return image && jitscope_frame_rule_in_image(image, address, rule_out) == 0;
}

static size_t read_code(void *context, uint64_t address, uint8_t *bytes, size_t size) {
    struct jitscope_loaded_code *code = context;
    const struct jitscope_region *region = jitscope_address_space_find(&code->space, address);
    if (!region)
        return 0;
    size = JITSCOPE_MIN(size, region->end - address);
    struct jitscope_file_place place = jitscope_loaded_code_find(code, region, address);
    if (!place.binary)
        return jitscope_memory_read(&code->memory, address, bytes, size);
    struct jitscope_elf *image = image_of(place, &address);
    return image ? jitscope_elf_read_code(image, address, bytes, size) : 0;
}

static bool find_function(void *context, uint64_t address, struct jitscope_range *function_out) {
    struct jitscope_loaded_code *code = context;
    struct jitscope_file_place place =
        jitscope_loaded_code_find(code, jitscope_address_space_find(&code->space, address), address);
    uint64_t in_image;
    struct jitscope_elf *image = place.binary ? image_of(place, &in_image) : NULL;
    if (!image || !jitscope_frame_rule_find_extent(image, in_image, function_out))
        return false;
    function_out->address += address - in_image;
    return true;
}

static bool read_slot(void *context, uint64_t address, uint64_t *word_out) {
    struct jitscope_loaded_code *code = context;
    return jitscope_memory_read(&code->memory, address, (uint8_t *)word_out, sizeof *word_out) ==
           sizeof *word_out;
}

struct jitscope_code_view jitscope_loaded_code_view(struct jitscope_loaded_code *code, uint64_t time) {
    code->memory.time = time;
    return (struct jitscope_code_view){code, locate, read_rule, read_code, find_function, read_slot};
}
