#include "profiler/samplers/perf/perf_ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/must.h"

int jitscope_perf_ring_map(struct jitscope_perf_ring *ring, int fd, size_t size) {
    size_t mapped_size = size + (size_t)getpagesize();
    void *memory = mmap(NULL, mapped_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return -errno;
    *ring = (struct jitscope_perf_ring){.control = memory, .mapped_size = mapped_size};
    return 0;
}

void jitscope_perf_ring_unmap(struct jitscope_perf_ring *ring) {
    if (ring->control)
        munmap(ring->control, ring->mapped_size);
    free(ring->joined);
    *ring = (struct jitscope_perf_ring){0};
}

size_t jitscope_perf_ring_room(const struct jitscope_perf_ring *ring) {
    const struct perf_event_mmap_page *control = ring->control;
    return control->data_size - (__atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE) -
                                 __atomic_load_n(&control->data_tail, __ATOMIC_ACQUIRE));
}

const struct perf_event_header *jitscope_perf_ring_at(struct jitscope_perf_ring *ring, uint64_t position) {
    const struct perf_event_mmap_page *control = ring->control;
    if (__atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE) == position)
        return NULL;
    const char *data = (const char *)control + control->data_offset;
    size_t offset = position & (control->data_size - 1), to_end = control->data_size - offset;
    const struct perf_event_header *record = (const void *)(data + offset);
    if (record->size <= to_end)
        return record;
    if (!ring->joined)
        ring->joined = jitscope_must_allocate(UINT16_MAX, 1);
    memcpy(mempcpy(ring->joined, record, to_end), data, record->size - to_end);
    return (const void *)ring->joined;
}

void jitscope_perf_ring_release(struct jitscope_perf_ring *ring, uint64_t position) {
    __atomic_store_n(&ring->control->data_tail, position, __ATOMIC_RELEASE);
}
