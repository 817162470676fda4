/* Puts each Python frame inside the machine frame of the eval loop that runs it. */
#ifndef JITSCOPE_PROFILER_VM_CPYTHON_PLACEMENT_H
#define JITSCOPE_PROFILER_VM_CPYTHON_PLACEMENT_H

#include "profiler/vm/reader.h"

/* Lies in a stack's `hints`. Its frames' anchors are those of frames.h. */
struct jitscope_cpython_hints {
    struct jitscope_vm_span eval_loop, text; /* as in the layout */
    bool has_call_for_each_frame;            /* of the eval loop; so it is up to 3.10 */
    bool has_jit_code;                       /* as in the capture */
    bool found_nothing; /* the one frame is unknown, and is to be shown only if the eval loop is running */
};

_Static_assert(sizeof(struct jitscope_cpython_hints) <= sizeof((struct jitscope_vm_heap_stack){0}.hints),
               "the hints fit");

/* As a reader's `place`. */
void jitscope_cpython_frames_place(struct jitscope_vm_heap_stack *stack,
                                   const struct jitscope_vm_moment *moment,
                                   struct jitscope_vm_native_frame *natives, size_t native_count);

#endif
