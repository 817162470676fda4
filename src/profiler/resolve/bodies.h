/* Puts the bodies that VMs' readers found in the recording, as samples reach them. */
#ifndef JITSCOPE_PROFILER_RESOLVE_BODIES_H
#define JITSCOPE_PROFILER_RESOLVE_BODIES_H

#include "profiler/resolve/source_maps/source_maps.h"
#include "profiler/store/writer.h"
#include "profiler/vm/body.h"

/* Writes the body if the segment lacks it, and its bytes once it is `sampled` itself. */
struct jitscope_raw_frame jitscope_bodies_frame(struct jitscope_writer *writer,
                                                struct jitscope_source_maps *maps, pid_t pid, pid_t tid,
                                                uint64_t time, struct jitscope_vm_frame frame, bool sampled);

#endif
