/* A program may copy its code onto anonymous memory in the same place, to get huge pages. A JIT may also be
 * given the place of a library that was unloaded. Only the bytes tell the two apart. Zero it to start. */
#ifndef JITSCOPE_RECORD_RESOLVE_COPIED_TEXT_H
#define JITSCOPE_RECORD_RESOLVE_COPIED_TEXT_H

#include "base/table.h"
#include "record/resolve/memory.h"
#include "record/resolve/space.h"

struct jitscope_copied_text {
    struct jitscope_table verdicts; /* by page; empty it when the pages are mapped again */
    uint64_t copied_binary;         /* the serial number of the latest that was found to be copied */
};

/* Whether the page at an address, in a region that `may_be_copy`, still holds its binary's code. */
bool jitscope_copied_text_holds(struct jitscope_copied_text *copied, const struct jitscope_region *region,
                                uint64_t address, struct jitscope_memory *memory);

#endif
