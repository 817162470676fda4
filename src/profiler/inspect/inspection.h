/* What a VM's reader made of one sample, on its way to the resolver. */
#ifndef JITSCOPE_PROFILER_INSPECT_INSPECTION_H
#define JITSCOPE_PROFILER_INSPECT_INSPECTION_H

#include "profiler/unwind/unwinder.h"
#include "profiler/vm/reader.h"

/* A place in a VM's body, or else an address. Address 0 is a VM's frame that could not be read. */
struct jitscope_mixed_frame {
    struct jitscope_vm_body *body;
    uint64_t position;
};

/* It holds a reference to each body. */
struct jitscope_inspection {
    size_t size; /* in bytes */

    /* Set if the stack runs through some other JIT's code, whose unwind data only the resolver has. It then
       has to unwind the sample, and weave these in. */
    const struct jitscope_vm_reader *reader;
    struct jitscope_vm_heap_stack heap;

    /* Otherwise: all of the stack, innermost first. */
    bool cut_short;
    size_t count;
    struct jitscope_mixed_frame frames[];
};

/* A frame that a reader found while unwinding, or with `is_address` the machine frame itself. */
struct jitscope_level_frame {
    struct jitscope_vm_frame frame;
    uint32_t level;
    bool is_address;
};

/* The parts of one sample's stack. */
struct jitscope_strands {
    const struct jitscope_trace_sample *sample;
    const struct jitscope_unwound *unwound;
    const struct jitscope_code_view *view;

    /* These take the place of the machine frames at their levels. They are in order. */
    const struct jitscope_level_frame *found;
    size_t found_count;

    const struct jitscope_vm_reader *heap_reader; /* or NULL */
    struct jitscope_vm_heap_stack heap;
};

struct jitscope_inspection *jitscope_inspection_weave(const struct jitscope_strands *strands);
struct jitscope_inspection *jitscope_inspection_defer(const struct jitscope_vm_reader *reader,
                                                      const struct jitscope_vm_heap_stack *heap);
void jitscope_inspection_destroy(struct jitscope_inspection *inspection);

#endif
