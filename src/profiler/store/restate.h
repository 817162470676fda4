/* Makes the chunks with which a segment stands alone, from those of the segment before it.
 *
 * The writer keeps no tables for this, only those chunks. They are read into a code map, which forgets what
 * has gone and restates the rest. Functions of binaries are not restated: they are written again when a
 * sample next reaches them. */
#ifndef JITSCOPE_PROFILER_STORE_RESTATE_H
#define JITSCOPE_PROFILER_STORE_RESTATE_H

#include "base/buffer.h"

/* Appends to `output` all that samples from `time` on may need: processes, threads, notes, and live code with
 * its details. `chunks` are all of a segment's but those of samples. */
void jitscope_restate(const struct jitscope_buffer *chunks, int64_t time, struct jitscope_buffer *output);

#endif
