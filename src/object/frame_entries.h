/* Which code each entry of an .eh_frame covers. libdw interprets the entries, but does not tell this. */
#ifndef JITSCOPE_OBJECT_FRAME_ENTRIES_H
#define JITSCOPE_OBJECT_FRAME_ENTRIES_H

#include "base/buffer.h"
#include "object/layout.h"

struct jitscope_frame_entry {
    struct jitscope_interval span;
    uint64_t offset;    /* in the section */
    uint64_t text_base; /* what its address counts from, if libdw takes that to be 0 */
};

struct jitscope_frame_entries {
    const struct jitscope_layout *layout;
    Elf_Data *data; /* NULL if there is no .eh_frame */
    uint64_t address;

    /* The linker's sorted table in .eh_frame_hdr, which spares reading all entries. */
    const uint8_t *table;
    size_t table_count;
    uint64_t table_base;

    JITSCOPE_ARRAY(struct jitscope_frame_entry) list; /* sorted; only where there is no table */
};

/* Returns 0 or -ENOMEM. */
int jitscope_frame_entries_load(struct jitscope_frame_entries *entries, const struct jitscope_layout *layout);
void jitscope_frame_entries_free(struct jitscope_frame_entries *entries);

bool jitscope_frame_entries_find(const struct jitscope_frame_entries *entries, uint64_t address,
                                 struct jitscope_frame_entry *entry_out);

/* Appends an entry and its CIE to an .eh_frame of their own, which is taken to lie at `output_address`. */
void jitscope_frame_entries_copy(const struct jitscope_frame_entries *entries,
                                 const struct jitscope_frame_entry *entry, uint64_t bias,
                                 uint64_t output_address, struct jitscope_buffer *output);

#endif
