/* A function that uses every part of a description, and an image that holds it. Neither is real code. */
#ifndef JITSCOPE_TESTS_AGENT_SAMPLE_H
#define JITSCOPE_TESTS_AGENT_SAMPLE_H

#include <elf.h>

#include <jitscope/jitscope.h>

#include "frames.h"

struct sample {
    struct jitscope_code code;
    struct jitscope_range ranges[2];
    struct jitscope_line lines[4];
    struct jitscope_inline_call calls[2];
    struct test_frames frames;
    struct jitscope_image image;
    struct jitscope_image_section section;
    struct {
        Elf64_Ehdr header;
        Elf64_Shdr sections[2];
    } elf;
};

enum { SAMPLE_SPAN = 512 }; /* the bytes that its ranges lie in */

static inline int sample_list_functions(void *sample, const struct jitscope_code **functions_out,
                                        size_t *count_out) {
    *functions_out = &((struct sample *)sample)->code;
    *count_out = 1;
    return 0;
}

static inline void sample_fill(struct sample *sample, const void *memory) {
    uint64_t address = (uintptr_t)memory;
    *sample = (struct sample){
        .ranges = {{address, 64, NULL}, {address + 256, 32, NULL}},
        .lines = {{0, 10, 1, 0, NULL},
                  {16, 21, 2, 1, NULL},
                  {48, 300, 3, 2, "third"},
                  {80, 11, 4, 0, "other"}},
        .calls = {{"outer", "other", 20, 0, NULL, 10, 5}, {"inner", NULL, 30, 1, "third", 22, 6}},
        .frames = test_frames_start(),
        .section = {".text", 1, SHT_NOBITS, SHF_ALLOC | SHF_EXECINSTR, address, SAMPLE_SPAN, 0},
        .elf.header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB},
                       .e_type = ET_REL,
                       .e_shoff = sizeof(Elf64_Ehdr),
                       .e_shnum = 2},
    };
    test_frames_add(&sample->frames, address, 64);
    test_frames_add(&sample->frames, address + 256, 32);
    sample->code = (struct jitscope_code){.struct_size = sizeof sample->code,
                                          .name = "sample",
                                          .ranges = sample->ranges,
                                          .range_count = 2,
                                          .tier = "fast",
                                          .file = "main",
                                          .line = 9,
                                          .lines = sample->lines,
                                          .line_count = 4,
                                          .inline_calls = sample->calls,
                                          .inline_call_count = 2,
                                          .eh_frame = sample->frames.bytes,
                                          .eh_frame_size = sample->frames.size};
    sample->image = (struct jitscope_image){.struct_size = sizeof sample->image,
                                            .key = 1,
                                            .digest = "digest",
                                            .bytes = &sample->elf,
                                            .size = sizeof sample->elf,
                                            .sections = &sample->section,
                                            .section_count = 1,
                                            .list_functions = sample_list_functions,
                                            .context = sample};
}

#endif
