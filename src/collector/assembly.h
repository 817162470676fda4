/* Puts a method's parts together as one `struct jitscope_code`, in memory that is reused for the next method.
 * Zero it to start. */
#ifndef JITSCOPE_COLLECTOR_ASSEMBLY_H
#define JITSCOPE_COLLECTOR_ASSEMBLY_H

#include "base/buffer.h"
#include "collector/part.h"

struct jitscope_assembly {
    struct jitscope_code code;
    JITSCOPE_ARRAY(struct jitscope_range) ranges;
    JITSCOPE_ARRAY(struct jitscope_line) rows;
    JITSCOPE_ARRAY(struct jitscope_inline_call) calls;
    JITSCOPE_ARRAY(const struct jitscope_part *) inlined; /* by address, outer calls first */
    struct jitscope_buffer probe;
};

void jitscope_assembly_free(struct jitscope_assembly *assembly);

/* Fills in `code`. The first part is a run of code, and names the method. An inlined call is cut to the code
   of the part around it. Returns 0 or -ENOMEM. */
int jitscope_assembly_fill(struct jitscope_assembly *assembly, struct jitscope_part *const *parts,
                           size_t count);

#endif
