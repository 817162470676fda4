/* Where an ELF image keeps its code and its sections. */
#ifndef JITSCOPE_OBJECT_LAYOUT_H
#define JITSCOPE_OBJECT_LAYOUT_H

#include <gelf.h>

#include "base/array.h"
#include "object/interval.h"

struct jitscope_region {
    struct jitscope_interval span;
    uint64_t file_offset;
    bool in_file; /* false if the image only describes the code */
};

struct jitscope_layout {
    Elf *elf;
    GElf_Ehdr header;
    const uint8_t *bytes;
    size_t size;
    JITSCOPE_ARRAY(struct jitscope_region) regions; /* the executable ones, sorted */
};

enum jitscope_layout_basis { JITSCOPE_LAYOUT_BY_SEGMENTS, JITSCOPE_LAYOUT_BY_SECTIONS };

/* Takes over `elf`, which may be NULL, also on failure. Returns 0, -ENOEXEC or -ENOMEM. */
int jitscope_layout_init(struct jitscope_layout *layout, Elf *elf, enum jitscope_layout_basis basis);
void jitscope_layout_deinit(struct jitscope_layout *layout);

/* The region that holds all of a span, or NULL. */
const struct jitscope_region *jitscope_layout_region(const struct jitscope_layout *layout,
                                                     struct jitscope_interval span);

/* The code of a span, or NULL. */
const uint8_t *jitscope_layout_code(const struct jitscope_layout *layout, struct jitscope_interval span);

/* Never NULL. */
const char *jitscope_section_name(Elf *elf, const GElf_Shdr *header);

/* The first section of this name that has contents, or NULL. */
Elf_Scn *jitscope_section_named(Elf *elf, const char *name, GElf_Shdr *header_out);
Elf_Scn *jitscope_section_of_type(Elf *elf, GElf_Word type, GElf_Shdr *header_out);

#endif
