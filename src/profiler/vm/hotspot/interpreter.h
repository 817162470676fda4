/* Frames of the template interpreter. Each keeps a frame pointer, its method, and its place in the bytecode.
 */
#ifndef JITSCOPE_PROFILER_VM_HOTSPOT_INTERPRETER_H
#define JITSCOPE_PROFILER_VM_HOTSPOT_INTERPRETER_H

#include "profiler/vm/hotspot/caller.h"

/* Names the level's frame after the method, where there is one, and finds its caller. */
bool jitscope_hotspot_interpreter_step(const struct jitscope_hotspot_step *step);

/* For a frame of other code: whether rbp is still that of an interpreted frame further out. */
bool jitscope_hotspot_interpreter_owns_rbp(const struct jitscope_hotspot_step *step);

/* For a frame whose rbp is not known, as when a waiting thread's native method has not saved it. May give 0.
 */
uint64_t jitscope_hotspot_interpreter_find_rbp(const struct jitscope_hotspot_step *step);

#endif
