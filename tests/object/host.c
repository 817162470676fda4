/* usage: object_host FILE REPEATS [ROUNDS [RUN_EVERY]]
 *
 * A JIT at its least: loads fixtures/kernel.c, compiled or linked for x86-64, into fresh memory, reports it,
 * runs it and unloads it. With ROUNDS it does so many times, and runs only one load in RUN_EVERY. It trusts
 * the file.
 */
#include <elf.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <jitscope/object.h>

#include "base/file.h"
#include "base/must.h"

enum { MEMORY_SIZE = 64 << 20, SECTION_ALIGNMENT = 1024 };

struct image {
    const uint8_t *file;
    const Elf64_Shdr *headers;
    size_t count;
    bool linked;
    struct jitscope_section *places; /* by index */
};

static void place_sections(const struct image *image, uint8_t *memory) {
    uint8_t *next = memory;
    for (size_t i = 0; i < image->count; i++) {
        const Elf64_Shdr *header = &image->headers[i];
        image->places[i] = (struct jitscope_section){.index = i};
        if (!(header->sh_flags & SHF_ALLOC))
            continue;
        if (image->linked)
            next = memory + header->sh_addr;
        if (header->sh_type != SHT_NOBITS)
            memcpy(next, image->file + header->sh_offset, header->sh_size);
        image->places[i].address = (uintptr_t)next;
        next += (header->sh_size / SECTION_ALIGNMENT + 1) * SECTION_ALIGNMENT;
    }
}

static uint64_t address_of(const struct image *image, const Elf64_Sym *symbol) {
    return image->places[symbol->st_shndx].address + symbol->st_value -
           image->headers[symbol->st_shndx].sh_addr;
}

static void relocate(const struct image *image, const Elf64_Shdr *list) {
    const Elf64_Sym *symbols = (const void *)(image->file + image->headers[list->sh_link].sh_offset);
    const Elf64_Rela *entries = (const void *)(image->file + list->sh_offset);
    for (size_t i = 0; i < list->sh_size / sizeof *entries; i++) {
        uint64_t field = image->places[list->sh_info].address + entries[i].r_offset;
        uint64_t value = address_of(image, &symbols[ELF64_R_SYM(entries[i].r_info)]) + entries[i].r_addend;
        unsigned type = ELF64_R_TYPE(entries[i].r_info);
        if (type != R_X86_64_64)
            value -= field;
        memcpy((void *)field, &value,
               type == R_X86_64_64 || type == R_X86_64_PC64 ? sizeof value : sizeof(int32_t));
    }
}

/* Returns the address of `entry`. */
static uint64_t link_sections(const struct image *image) {
    uint64_t entry = 0;
    for (const Elf64_Shdr *header = image->headers; header < image->headers + image->count; header++) {
        if (header->sh_type == SHT_RELA && image->places[header->sh_info].address)
            relocate(image, header);
        const Elf64_Sym *symbols = (const void *)(image->file + header->sh_offset);
        for (size_t i = 0; header->sh_type == SHT_SYMTAB && i < header->sh_size / sizeof *symbols; i++)
            if (strcmp((const char *)image->file + image->headers[header->sh_link].sh_offset +
                           symbols[i].st_name,
                       "entry") == 0)
                entry = address_of(image, &symbols[i]);
    }
    return entry;
}

/* Where a debugger can stop, with generated code on the stack. */
__attribute__((noinline)) static void called_back(void) {
    __asm__ volatile("");
}

static long number(int argc, char **argv, int index) {
    return index < argc ? strtol(argv[index], NULL, 10) : 1;
}

int main(int argc, char **argv) {
    struct jitscope_agent *agent;
    struct jitscope_input input;
    if (argc < 2 || jitscope_input_open(argv[1], NULL, &input) < 0 || jitscope_agent_open(NULL, &agent) < 0)
        errx(1, "cannot start");
    const Elf64_Ehdr *header = (const void *)input.data;
    struct image image = {input.data, (const void *)(input.data + header->e_shoff), header->e_shnum,
                          header->e_type != ET_REL,
                          jitscope_must_allocate(header->e_shnum, sizeof *image.places)};
    struct jitscope_object object = {sizeof object,   0,        input.data, input.size, image.places + 1,
                                     image.count - 1, "kernel", "hot"};

    for (long round = 0; round < number(argc, argv, 3); round++) {
        uint8_t *memory =
            mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        place_sections(&image, memory);
        unsigned long (*entry)(long, void (*)(void)) = (void *)link_sections(&image);
        struct jitscope_object_error error;
        object.key = round;
        if (jitscope_object_load(agent, &object, &error) < 0)
            errx(1, "%s", error.message);
        if (round % number(argc, argv, 4) == 0)
            entry(number(argc, argv, 2), called_back);
        if (jitscope_object_unload(agent, object.key) < 0)
            errx(1, "cannot unload");
        munmap(memory, MEMORY_SIZE);
    }
    jitscope_agent_close(agent);
    free(image.places);
    return 0;
}
