/* Virtual threads.
 *
 * One runs on its carrier's stack, above a frame of Continuation.enterSpecial. After it has yielded, its
 * frames come back from the heap a few at a time, and the outermost of those returns to a barrier stub.
 */
#ifndef JITSCOPE_PROFILER_VM_HOTSPOT_CONTINUATION_H
#define JITSCOPE_PROFILER_VM_HOTSPOT_CONTINUATION_H

#include "profiler/vm/hotspot/caller.h"

#define JITSCOPE_HOTSPOT_CONTINUATION "jdk.internal.vm.Continuation."

/* The name of the function that a frame is in, inlined or not. */
const char *jitscope_hotspot_innermost_name(struct jitscope_vm_frame frame);

/* Whether a stub is one that brings frames back. */
bool jitscope_hotspot_continuation_thaws(const struct jitscope_vm_body *stub);

/* Steps from such a stub to the carrier's frames. Those on the heap are frozen.h's, or else unknown. */
bool jitscope_hotspot_continuation_step(const struct jitscope_hotspot_step *step);

#endif
