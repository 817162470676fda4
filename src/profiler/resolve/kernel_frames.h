/* The frames that lie beyond a program's own: the kernel's functions, and marks.
 *
 * Each is written when it is first needed, with a name and no address, so that a recording does not give away
 * where the kernel lies. */
#ifndef JITSCOPE_PROFILER_RESOLVE_KERNEL_FRAMES_H
#define JITSCOPE_PROFILER_RESOLVE_KERNEL_FRAMES_H

#include "profiler/model/mark.h"
#include "profiler/store/writer.h"
#include "profiler/symbols/kernel_symbols.h"

/* Set `writer`, and zero the rest. */
struct jitscope_kernel_frames {
    struct jitscope_writer *writer;
    bool has_read_symbols;
    struct jitscope_kernel_symbols symbols;
    struct jitscope_table functions; /* ids, by address */
    struct jitscope_table marks;     /* ids, by mark and call */
};

void jitscope_kernel_frames_free(struct jitscope_kernel_frames *kernel);

/* `call` is as in a trace sample. */
struct jitscope_raw_frame jitscope_kernel_frames_mark(struct jitscope_kernel_frames *kernel,
                                                      enum jitscope_mark mark, uint32_t call);

/* Names a sample's kernel chain, and returns how many frames it gave: no more than `length`. */
size_t jitscope_kernel_frames_name(struct jitscope_kernel_frames *kernel, const uint64_t *chain,
                                   size_t length, struct jitscope_raw_frame *frames_out);

#endif
