/* Copies the frames that a running virtual thread still has on the heap, in objects called stack chunks.
 *
 * The thread takes them back as it returns and adds to them as it yields, so they are copied at the moment of
 * the sample. The exported tables say nothing of them, so this needs libjvm.so's symbols.
 */
#ifndef JITSCOPE_PROFILER_VM_HOTSPOT_CHUNKS_H
#define JITSCOPE_PROFILER_VM_HOTSPOT_CHUNKS_H

#include "profiler/vm/hotspot/jvm.h"
#include "profiler/vm/reader.h"

/* A capture starts with the stack pointer of the frame that called Continuation.enterSpecial, and the
 * address of the return barrier. Each chunk
 * follows, innermost first: how many words it has, the rbp and return address that lead into its first frame,
 * and its frames. */

/* If a symbol is missing, the plan captures nothing. */
void jitscope_hotspot_chunks_plan(const struct jitscope_hotspot_jvm *jvm, struct jitscope_vm_plan *plan);

/* As a reader's `needs_capture` and `capture`. */
bool jitscope_hotspot_chunks_are_in_use(struct jitscope_vm_plan *plan,
                                        const struct jitscope_vm_memory *memory,
                                        const struct jitscope_vm_moment *moment);
size_t jitscope_hotspot_chunks_capture(struct jitscope_vm_plan *plan, const struct jitscope_vm_memory *memory,
                                       const struct jitscope_vm_moment *moment, uint64_t *words);

#endif
