/* Keeps up with a process's mappings, of which ptrace tells nothing, by reading them again when they may have
 * changed. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_TIMER_MAPS_SCAN_H
#define JITSCOPE_PROFILER_SAMPLERS_TIMER_MAPS_SCAN_H

#include "profiler/process/procfs.h"
#include "profiler/samplers/timer/link.h"

/* Zero it to start. */
struct jitscope_maps_scan {
    struct jitscope_mappings known;
    uint64_t taken;
    uint64_t cost;     /* the CPU time that it took */
    bool may_be_stale; /* the process has since changed size or touched new pages */
    bool has_resized;
    bool has_leak_checker; /* among the libraries */
    uint64_t paid_until;   /* the scans so far would be within their allowance if they had ended then */
};

/* Whether the mappings should be read for a sample at this address. */
bool jitscope_maps_scan_is_due(const struct jitscope_maps_scan *scan, uint64_t address, uint64_t now);

/* The same for the stack of a wait, which is read only once and may stand for hours. */
bool jitscope_maps_scan_is_due_for_wait(const struct jitscope_maps_scan *scan, uint64_t address,
                                        uint64_t now);

/* Sends the mappings that are new, with the time and thread of `cause`. Takes over `maps_fd`, which may be
   -1. Open it while the thread is stopped: it then shows that program or nothing, even after an exec. */
void jitscope_maps_scan_take(struct jitscope_maps_scan *scan, int maps_fd,
                             const struct jitscope_trace_event *cause, struct jitscope_link *link);

#endif
