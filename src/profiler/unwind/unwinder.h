/* Turns a sample's registers and stack copy into the addresses of its frames. docs/stacks.md gives the
 * method.
 *
 * unwinder.c chooses a rule for each frame: from unwind data, from the frame pointer, or from the coming
 * instructions. frame.c follows one rule. recovery.c finds the frame pointer of a waiting thread, whose
 * sample lacks it. table.c remembers what was learnt of each instruction, so that a known frame costs one
 * look-up. Code is seen only through a `jitscope_code_view`, and the CPU only through its `jitscope_arch`.
 *
 * This runs for every sample. A table is for one thread at a time.
 */
#ifndef JITSCOPE_PROFILER_UNWIND_UNWINDER_H
#define JITSCOPE_PROFILER_UNWIND_UNWINDER_H

#include "profiler/model/trace.h"
#include "profiler/unwind/table.h"
#include "profiler/vm/reader.h"

struct jitscope_unwound_frame {
    uint64_t address; /* a caller's lies within its call */
    uint64_t stack_pointer;
    const struct jitscope_frame_rule
        *rule; /* that led to the next frame, if that is beyond doubt; else NULL */
};

struct jitscope_unwound {
    size_t count; /* 0 only if the sample has no chain */
    bool cut_short;
    bool lacks_unwind_data; /* for generated code on the stack, which might have given a better answer */
    unsigned rules_era;
    struct jitscope_unwound_frame frames[JITSCOPE_MAX_STACK_DEPTH]; /* innermost first */
};

/* Is asked about each frame first, as a VM's reader is. */
struct jitscope_unwind_guide {
    void (*step)(void *context, const struct jitscope_vm_walk *walk, const struct jitscope_frame_state *frame,
                 struct jitscope_vm_level *level);
    void *context;
    pid_t tid;
    uint64_t delay; /* as in the walk */
};

struct jitscope_unwind_job {
    const struct jitscope_code_view *view;
    const struct jitscope_trace_sample *sample;
    uint64_t time;
    const struct jitscope_unwind_guide *guide; /* or NULL */
};

/* `earlier` is a result for the same program, best for the same thread, or is empty. Frames that are still as
 * they were then take far less work. */
void jitscope_unwind(struct jitscope_unwind_table *table, const struct jitscope_unwind_job *job,
                     const struct jitscope_unwound *earlier, struct jitscope_unwound *result_out);

#endif
