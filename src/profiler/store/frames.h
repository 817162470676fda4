/* Gives every site its frames: the compiled function, and the calls that were inlined there. */
#ifndef JITSCOPE_PROFILER_STORE_FRAMES_H
#define JITSCOPE_PROFILER_STORE_FRAMES_H

#include "profiler/store/catalog.h"

/* Once the samples are named and the details read. */
void jitscope_frames_add(struct jitscope_catalog *catalog);

#endif
