/* Writes a process's samples, and keeps each thread's latest stacks for the samples that repeat them.
 *
 * A wait's stack can be read only while it lasts, and its length is known only afterwards. So it is named at
 * once, kept here, and written when its time is told. */
#ifndef JITSCOPE_PROFILER_RESOLVE_THREAD_STACKS_H
#define JITSCOPE_PROFILER_RESOLVE_THREAD_STACKS_H

#include "profiler/resolve/kernel_frames.h"
#include "profiler/resolve/queue.h"
#include "profiler/resolve/running_program.h"
#include "profiler/resolve/source_maps/source_maps.h"

/* What all processes share. */
struct jitscope_stack_writer {
    struct jitscope_kernel_frames kernel;
    struct jitscope_source_maps source_maps;
    struct jitscope_raw_frame frames[JITSCOPE_MAX_STACK_DEPTH];
};

/* Set the pointers, and zero the rest. A process that has gone has no `program`. */
struct jitscope_thread_stacks {
    struct jitscope_stack_writer *output;
    struct jitscope_running_program *program;
    struct jitscope_table threads; /* by tid */
};

void jitscope_thread_stacks_free(struct jitscope_thread_stacks *stacks);
void jitscope_thread_stacks_forget(struct jitscope_thread_stacks *stacks, pid_t tid);

/* Takes over `given`, which is the sample's whole stack in the program, or NULL if it gives none. */
void jitscope_thread_stacks_write(struct jitscope_thread_stacks *stacks,
                                  const struct jitscope_queue_item *item, struct jitscope_inspection *given);

#endif
