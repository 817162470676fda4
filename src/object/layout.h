/* Where an ELF image keeps its code and its sections. */
#ifndef JITSCOPE_OBJECT_LAYOUT_H
#define JITSCOPE_OBJECT_LAYOUT_H

#include <gelf.h>

#include "base/array.h"
#include "object/interval.h"

struct jitscope_code_area {
    struct jitscope_interval span;
    uint64_t file_offset;
    bool in_file; /* false if the image only describes the code */
};

/* A binary is mapped by its segments, and a JIT places its object by sections. */
enum jitscope_layout_basis { JITSCOPE_LAYOUT_BY_SEGMENTS, JITSCOPE_LAYOUT_BY_SECTIONS };

struct jitscope_layout {
    Elf *elf;
    enum jitscope_layout_basis basis;
    bool has_made_sections; /* object/dynamic_sections.h: they are few, and symbols' numbers are not theirs */
    GElf_Ehdr header;
    uint64_t base; /* the address of the file's start, going by its first segment */
    bool has_interpreter;
    const uint8_t *bytes;
    size_t size;
    JITSCOPE_ARRAY(struct jitscope_code_area) areas; /* the executable ones, sorted */
};

/* Takes over `elf`, which may be NULL, also on failure. Returns 0, -ENOEXEC or -ENOMEM. */
int jitscope_layout_init(struct jitscope_layout *layout, Elf *elf, enum jitscope_layout_basis basis);
void jitscope_layout_deinit(struct jitscope_layout *layout);

/* The area that holds all of a span, or NULL. */
const struct jitscope_code_area *jitscope_layout_area(const struct jitscope_layout *layout,
                                                      struct jitscope_interval span);

/* The code of a span, or NULL. */
const uint8_t *jitscope_layout_code(const struct jitscope_layout *layout, struct jitscope_interval span);

/* Never NULL. */
const char *jitscope_section_name(Elf *elf, const GElf_Shdr *header);

/* The first section of this name that has contents, or NULL. */
Elf_Scn *jitscope_section_named(Elf *elf, const char *name, GElf_Shdr *header_out);
Elf_Scn *jitscope_section_of_type(Elf *elf, GElf_Word type, GElf_Shdr *header_out);

/* These know a section of DWARF by what follows ".debug_" in its name, or ".zdebug_" if it is compressed. */
bool jitscope_section_is_dwarf(Elf *elf, Elf_Scn *section, const char *name);
Elf_Scn *jitscope_section_of_dwarf(Elf *elf, const char *name);

#endif
