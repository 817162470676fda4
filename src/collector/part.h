/* One event's worth of a method: a run of its code, or a call that was inlined there. */
#ifndef JITSCOPE_COLLECTOR_PART_H
#define JITSCOPE_COLLECTOR_PART_H

#include <jitscope/code.h>

#include "base/array.h"

struct jitscope_part {
    uint64_t id;     /* of the method, or of the inlined call */
    uint64_t parent; /* the method or call that it was inlined into; 0 for a run of code */
    const char *name;
    const char *module;
    const char *file;
    uint64_t address;
    uint32_t size;
    uint32_t depth;                    /* of inlining; not the caller's to fill in */
    const void *bytes;                 /* where the code can be read, or NULL */
    const struct jitscope_line *lines; /* sorted; offsets count from `address`, and are below `size` */
    size_t line_count;
};

/* Copies a part and all that it points to, apart from the code, into one block for `free`. The block starts
   with `header_size` zero bytes, and the part follows them. Returns NULL when memory runs out. */
void *jitscope_part_copy(const struct jitscope_part *part, size_t header_size);

#endif
