/* What joins the recorder to the timer sampler's tracing process: a ring of trace events in shared memory,
 * and a socket for the one request, for waking the recorder, and for each to notice that the other has gone.
 */
#ifndef JITSCOPE_PROFILER_SAMPLERS_TIMER_LINK_H
#define JITSCOPE_PROFILER_SAMPLERS_TIMER_LINK_H

#include <stdatomic.h>

#include "profiler/samplers/perf/perf_ring.h"
#include "profiler/samplers/sampler.h"

/* It is answered with an int: 0 or a negative errno. */
struct jitscope_link_request {
    pid_t pid;
    enum jitscope_following following;
};

/* For the recorder's audits. */
struct jitscope_link_progress {
    _Atomic uint64_t measured;       /* the CPU time that the tracer has sent, or will */
    _Atomic uint64_t measured_until; /* it knows of all that was used before this */
};

struct jitscope_link_losses {
    _Atomic uint64_t samples;
    _Atomic uint64_t cpu_time;        /* of those for which not even a mark found room */
    _Atomic pid_t pid, tid;           /* of the latest such */
    _Atomic uint64_t side_band_since; /* the time of the first other event that did not fit, or 0 */
};

struct jitscope_link {
    struct jitscope_perf_ring ring;
    struct jitscope_link_losses *losses;     /* shared */
    struct jitscope_link_progress *progress; /* shared */
    struct jitscope_plans *plans;            /* shared */
    struct jitscope_buffer joined;           /* a record that ran over the ring's end, in one piece */
    int socket;
    uint64_t period; /* the duration that counts as one lost sample */
    bool samples_waits;
};

/* Makes the shared memory, before the fork. */
void jitscope_link_map(struct jitscope_link *link);
void jitscope_link_unmap(struct jitscope_link *link);

/* Never waits: what does not fit is counted in `losses`, and a sample's time is then marked as lost. Returns
   whether it fitted. */
bool jitscope_link_send(struct jitscope_link *link, const struct jitscope_trace_event *event);

/* The oldest event, which lasts until it is dropped. Fails if there is none. */
bool jitscope_link_peek(struct jitscope_link *link, struct jitscope_trace_event *event_out);
void jitscope_link_drop(struct jitscope_link *link);

#endif
