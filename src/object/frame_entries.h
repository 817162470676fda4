/* Which code each entry of an image's .eh_frame covers. libdw interprets the entries, but does not tell this.
 */
#ifndef JITSCOPE_OBJECT_FRAME_ENTRIES_H
#define JITSCOPE_OBJECT_FRAME_ENTRIES_H

#include "base/reader.h"
#include "format/profiler/frame_copy.h"
#include "object/layout.h"

struct jitscope_frame_entries {
    const struct jitscope_layout *layout;
    struct jitscope_reader section;
    uint64_t address;

    /* A binary has the linker's sorted table, in .eh_frame_hdr, which spares reading all the entries. */
    const uint8_t *table;
    size_t table_count;
    uint64_t table_base;

    struct jitscope_frame_index index; /* otherwise; its addresses are moved by `bias` */
    uint64_t bias;
};

/* Returns 0 or -ENOMEM. A damaged section has no entries. */
int jitscope_frame_entries_load(struct jitscope_frame_entries *entries, const struct jitscope_layout *layout,
                                uint64_t bias);
void jitscope_frame_entries_free(struct jitscope_frame_entries *entries);

bool jitscope_frame_entries_find(const struct jitscope_frame_entries *entries, uint64_t address,
                                 struct jitscope_interval *span_out);

/* Where the first entry after an address starts, or UINT64_MAX. */
uint64_t jitscope_frame_entries_next(const struct jitscope_frame_entries *entries, uint64_t address);

#endif
