/* Names the frames that chunks.h copied, and puts them where the virtual thread's stack meets its carrier's.
 */
#ifndef JITSCOPE_PROFILER_VM_HOTSPOT_FROZEN_H
#define JITSCOPE_PROFILER_VM_HOTSPOT_FROZEN_H

#include "profiler/vm/hotspot/jvm.h"
#include "profiler/vm/reader.h"

/* As a reader's `name` and `place`. The first also sets the JVM's `frozen`. */
void jitscope_hotspot_frozen_name(struct jitscope_hotspot_jvm *jvm, uint64_t time, const uint64_t *words,
                                  size_t word_count, struct jitscope_vm_heap_stack *stack);
void jitscope_hotspot_frozen_place(struct jitscope_vm_heap_stack *stack,
                                   const struct jitscope_vm_moment *moment,
                                   struct jitscope_vm_native_frame *natives, size_t native_count);

/* Releases the bodies that were lent. */
void jitscope_hotspot_frozen_forget(struct jitscope_hotspot_jvm *jvm);

#endif
