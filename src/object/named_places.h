/* Finds things in a linked image by name, for those who read its data in a process. */
#ifndef JITSCOPE_OBJECT_NAMED_PLACES_H
#define JITSCOPE_OBJECT_NAMED_PLACES_H

#include "object/image.h"
#include "object/interval.h"

/* Each indexes a table of symbols when it first needs that. They fail if the image does not define the name.
 */
bool jitscope_elf_find_export(struct jitscope_elf *image, const char *name,
                              struct jitscope_interval *span_out);
bool jitscope_elf_find_symbol(struct jitscope_elf *image, const char *name,
                              struct jitscope_interval *span_out);

/* Frees those indexes. */
void jitscope_elf_forget_names(struct jitscope_elf *image);

/* Fails for a section that is not loaded. */
bool jitscope_elf_find_section(struct jitscope_elf *image, const char *name,
                               struct jitscope_interval *span_out);

/* What a process adds to the image's addresses, if its loader made this mapping of code. */
bool jitscope_elf_bias_of_mapping(const struct jitscope_elf *image, struct jitscope_interval mapping,
                                  uint64_t file_offset, uint64_t *bias_out);

/* The image's ELF header, and the address at which it is loaded. */
const void *jitscope_elf_header(const struct jitscope_elf *image, struct jitscope_interval *span_out);

#endif
