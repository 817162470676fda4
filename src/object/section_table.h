/* Makes 64-bit ELF files in memory, since libdw reads nothing else. */
#ifndef JITSCOPE_OBJECT_SECTION_TABLE_H
#define JITSCOPE_OBJECT_SECTION_TABLE_H

#include <gelf.h>

#include "base/buffer.h"

struct jitscope_made_section {
    const char *name;
    Elf64_Shdr header; /* but for `sh_name`; a type of 0 means SHT_PROGBITS */
};

/* Begins a file with its ELF header. Only unwind data needs a `machine` other than EM_NONE. */
void jitscope_section_table_begin(struct jitscope_buffer *file, uint16_t machine);

/* Appends a section's bytes to the file, and describes them. */
struct jitscope_made_section jitscope_section_table_add(struct jitscope_buffer *file, const char *name,
                                                        const void *bytes, size_t size);

/* Ends a file with headers for these sections, numbered from 1, in place of any that it had. */
void jitscope_section_table_end(struct jitscope_buffer *file, const struct jitscope_made_section *sections,
                                size_t count);

/* Gives a section of an open file other, uncompressed contents. They are borrowed for the file's life. */
bool jitscope_section_set_contents(Elf_Scn *section, void *bytes, size_t size);

#endif
