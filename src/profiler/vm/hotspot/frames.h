/* Names a frame in the code cache, and finds its caller. */
#ifndef JITSCOPE_PROFILER_VM_HOTSPOT_FRAMES_H
#define JITSCOPE_PROFILER_VM_HOTSPOT_FRAMES_H

#include "profiler/vm/hotspot/blob.h"
#include "profiler/vm/hotspot/jvm.h"
#include "profiler/vm/reader.h"

/* Returns the frame's blob, or NULL if none could be read. */
const struct jitscope_hotspot_blob *jitscope_hotspot_frames_step(struct jitscope_hotspot_jvm *jvm,
                                                                 const struct jitscope_vm_walk *walk,
                                                                 const struct jitscope_frame_state *frame,
                                                                 struct jitscope_vm_level *level);

#endif
