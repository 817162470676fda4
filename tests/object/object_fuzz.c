/* An object as a JIT might hand it over or a process might have loaded it, through all that reads one. */

#include <elf.h>
#include <err.h>
#include <errno.h>

#include "base/must.h"
#include "format/profiler/code_check.h"
#include "object/frame_rule.h"
#include "object/function_list.h"

enum { SECTION_SPACING = 0x10000, RULES_PER_FUNCTION = 32, LOADED_BYTES = 4096, LOADED_STEP = 24 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void examine(struct jitscope_elf *image, const struct jitscope_code *code) {
    struct jitscope_error error;
    if (jitscope_code_check(code, &error) == -EINVAL) {
        warnx("an inconsistent description: %s", error.message);
        abort();
    }
    const struct jitscope_range *range = &code->ranges[0];
    struct jitscope_frame_rule rule;
    for (uint64_t step = 0; step < JITSCOPE_MIN(range->size, RULES_PER_FUNCTION); step++)
        jitscope_frame_rule_in_image(image, range->address + step, &rule);
    jitscope_frame_rule_in_data(jitscope_elf_machine(image), code->eh_frame, code->eh_frame_size,
                                code->eh_frame_address, range->address, &rule);

    uint8_t bytes[RULES_PER_FUNCTION];
    const struct jitscope_code *neighbour;
    jitscope_elf_read_code(image, range->address, bytes, sizeof bytes);
    jitscope_elf_symbol_at(image, range->address);
    jitscope_elf_describe(image, range->address + range->size, &neighbour);
}

static void read_as_loaded(const uint8_t *data, size_t size) {
    struct jitscope_buffer segments = {0};
    struct jitscope_elf *image;
    jitscope_buffer_bytes(&segments, data, size);
    if (jitscope_elf_open_loaded(&segments, 0, &image) < 0)
        return;
    for (uint64_t offset = 0, address; offset < JITSCOPE_MIN(size, LOADED_BYTES); offset += LOADED_STEP) {
        const struct jitscope_code *code;
        if (jitscope_elf_address_of_offset(image, offset, &address) &&
            jitscope_elf_describe(image, address, &code) == 0 && code->name)
            examine(image, code);
    }
    jitscope_elf_close(image);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_as_loaded(data, size);
    Elf64_Ehdr header = {0};
    if (size >= sizeof header)
        memcpy(&header, data, sizeof header);
    size_t count = header.e_type == ET_REL && header.e_shnum > 0 ? header.e_shnum - 1 : 0;
    struct jitscope_section *sections = jitscope_must_allocate(count, sizeof *sections);
    for (size_t i = 0; i < count; i++)
        sections[i] = (struct jitscope_section){.index = i + 1, .address = (i + 1) * SECTION_SPACING};

    struct jitscope_object object = {
        .bytes = data, .size = size, .sections = sections, .section_count = count};
    struct jitscope_placement placement;
    struct jitscope_function_list list = {0};
    if (jitscope_placement_init(&placement, &object, NULL) == 0 &&
        jitscope_function_list_fill(&list, &object, &placement) == 0)
        for (size_t i = 0; i < list.functions.count; i++)
            examine(list.image, &list.functions.items[i]);
    jitscope_function_list_free(&list);
    jitscope_placement_deinit(&placement);
    free(sections);
    return 0;
}
