#include "profiler/samplers/scheduling.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

enum { SHORTEST_SLICE = 100 * JITSCOPE_MICROSECOND, RAISED_PRIORITY = -10 };

/* Anyone may ask for short slices, from Linux 6.12. Only root is granted the priority. */
void jitscope_scheduling_request_low_latency(void) {
    struct { /* the kernel's sched_attr */
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice, deadline, period;
    } attributes;
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) < 0)
        return;
    attributes.slice = SHORTEST_SLICE;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
    if (attributes.nice == 0)
        setpriority(PRIO_PROCESS, 0, RAISED_PRIORITY);
}
