#include "profiler/samplers/timer/maps_scan.h"

#include "base/clock.h"
#include "base/text.h"
#include "profiler/samplers/timer/sanitizer.h"

/* The time between two scans, as a multiple of what one costs. */
enum { SPACING_WHEN_STALE = 50, SPACING_OTHERWISE = 500 };

bool jitscope_maps_scan_is_due(const struct jitscope_maps_scan *scan, uint64_t address, uint64_t now) {
    uint64_t spacing = scan->may_be_stale ? SPACING_WHEN_STALE : SPACING_OTHERWISE;
    return now - scan->taken >= spacing * scan->cost || !jitscope_mappings_find(&scan->known, address);
}

bool jitscope_maps_scan_is_due_for_wait(const struct jitscope_maps_scan *scan, uint64_t address,
                                        uint64_t now) {
    return (scan->has_resized && scan->paid_until < now + JITSCOPE_SECOND) ||
           jitscope_maps_scan_is_due(scan, address, now);
}

static bool is_known(const struct jitscope_maps_scan *scan, const struct jitscope_mapping *mapping) {
    const struct jitscope_mapping *old = jitscope_mappings_find(&scan->known, mapping->start);
    return old && old->start == mapping->start && old->size == mapping->size &&
           old->file_offset == mapping->file_offset && old->inode == mapping->inode &&
           old->device == mapping->device;
}

void jitscope_maps_scan_take(struct jitscope_maps_scan *scan, int maps_fd,
                             const struct jitscope_trace_event *cause, struct jitscope_link *link) {
    uint64_t start = jitscope_clock_read(CLOCK_THREAD_CPUTIME_ID);
    struct jitscope_mappings present = jitscope_procfs_read_mappings(maps_fd);
    scan->cost = jitscope_clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
    scan->taken = cause->time;
    scan->may_be_stale = scan->has_resized = false;
    scan->paid_until = JITSCOPE_MAX(scan->paid_until, cause->time) + SPACING_WHEN_STALE * scan->cost;

    struct jitscope_trace_event event = {
        .kind = JITSCOPE_TRACE_MAPPING, .time = cause->time, .pid = cause->pid, .tid = cause->tid};
    for (size_t i = 0; i < present.list.count; i++) {
        event.mapping = present.list.items[i];
        if (is_known(scan, &event.mapping))
            continue;
        scan->has_leak_checker |= jitscope_sanitizer_is_named_in(jitscope_text_base_name(event.mapping.path));
        jitscope_link_send(link, &event);
    }
    jitscope_mappings_free(&scan->known);
    scan->known = present;
}
