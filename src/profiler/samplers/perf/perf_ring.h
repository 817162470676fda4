/* The ring through which the kernel hands over one CPU's records. The timer sampler makes one of its own. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_PERF_PERF_RING_H
#define JITSCOPE_PROFILER_SAMPLERS_PERF_PERF_RING_H

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

/* Zero it to start. */
struct jitscope_perf_ring {
    struct perf_event_mmap_page *control;
    size_t mapped_size;
    uint64_t *joined; /* a record that ran over the ring's end, in one piece */
};

/* `size` is a power of two. Returns 0 or a negative errno. */
int jitscope_perf_ring_map(struct jitscope_perf_ring *ring, int fd, size_t size);
void jitscope_perf_ring_unmap(struct jitscope_perf_ring *ring);

/* How many more bytes the ring can take. */
size_t jitscope_perf_ring_room(const struct jitscope_perf_ring *ring);

/* The record at a position from `data_tail` on, or NULL if that is the end. It lasts until it is released, or
   until the next call. Another thread may call through a ring of its own with the same `control`. */
const struct perf_event_header *jitscope_perf_ring_at(struct jitscope_perf_ring *ring, uint64_t position);

/* Lets the kernel write over all that lies before a position. */
void jitscope_perf_ring_release(struct jitscope_perf_ring *ring, uint64_t position);

#endif
