/* Turns a sample's registers and stack copy into the addresses of its frames. docs/stacks.md gives the
 * method. */
#ifndef JITSCOPE_RECORD_UNWIND_UNWINDER_H
#define JITSCOPE_RECORD_UNWIND_UNWINDER_H

#include "record/trace.h"
#include "record/unwind/knowledge.h"

struct jitscope_unwound {
    uint64_t addresses[JITSCOPE_MAX_STACK_DEPTH]; /* innermost first; a caller's lies within its call */
    size_t count;                                 /* 0 only if the sample has no chain */
    bool cut_short;
    bool lacks_unwind_data; /* for generated code on the stack, which might have given a better answer */
};

void jitscope_unwind(struct jitscope_knowledge *knowledge, const struct jitscope_code_view *view,
                     const struct jitscope_trace_sample *sample, uint64_t time,
                     struct jitscope_unwound *result_out);

#endif
