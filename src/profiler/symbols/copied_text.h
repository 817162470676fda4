/* Recognises a binary's code in anonymous memory, page by page, by its bytes. Zero it to start.
 *
 * A program may copy its code in place, to get huge pages; but a JIT may also be given the place of a library
 * that was unloaded. And a VM that usually maps its builtins a second time from its file may copy them
 * instead once their first place is anonymous.
 */
#ifndef JITSCOPE_PROFILER_SYMBOLS_COPIED_TEXT_H
#define JITSCOPE_PROFILER_SYMBOLS_COPIED_TEXT_H

#include "base/table.h"
#include "profiler/process/memory.h"
#include "profiler/symbols/space.h"

struct jitscope_copied_text {
    struct jitscope_table verdicts; /* by page */
    struct jitscope_region source;  /* the first that was found to be a copy in place; it holds a reference */
    struct jitscope_table source_pages; /* their file offsets plus one, by a hash of their first bytes */
};

struct jitscope_file_place {
    struct jitscope_binary *binary; /* NULL if the code is in no binary that can be read */
    uint64_t offset;
};

void jitscope_copied_text_inherit(struct jitscope_copied_text *child,
                                  const struct jitscope_copied_text *parent);
void jitscope_copied_text_free(struct jitscope_copied_text *copied);

/* For pages that are mapped again. */
void jitscope_copied_text_forget(struct jitscope_copied_text *copied, const struct jitscope_region *region);

/* Where the code at an address came from, in a region that `may_be_copy` or has no binary. */
struct jitscope_file_place jitscope_copied_text_find(struct jitscope_copied_text *copied,
                                                     const struct jitscope_region *region, uint64_t address,
                                                     struct jitscope_memory *memory);

#endif
