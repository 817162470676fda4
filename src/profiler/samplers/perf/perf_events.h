/* The events of the perf sampler, and their rings.
 *
 * The kernel maps a ring for an inherited event only if it is bound to one CPU, and copies each such event
 * into every new thread. So a thread has just one for each CPU, as under `perf record`: a clock that also
 * reports mappings, forks, exits and context switches. Only its samples wake anybody.
 */
#ifndef JITSCOPE_PROFILER_SAMPLERS_PERF_PERF_EVENTS_H
#define JITSCOPE_PROFILER_SAMPLERS_PERF_PERF_EVENTS_H

#include "base/array.h"
#include "profiler/samplers/perf/cpus.h"
#include "profiler/samplers/perf/perf_ring.h"
#include "profiler/samplers/sampler.h"

/* The ring belongs to an idle event of our own, so that it outlasts any one of the program's threads. */
struct jitscope_perf_cpu {
    int number;
    int fd;
    struct jitscope_perf_ring ring;
};

typedef JITSCOPE_ARRAY(int) jitscope_perf_descriptors;

struct jitscope_perf_events {
    struct perf_event_attr attributes;
    struct jitscope_cpus allowed;
    JITSCOPE_ARRAY(struct jitscope_perf_cpu *) cpus;
    size_t ring_size;
    jitscope_perf_descriptors open;
};

/* Samples the kernel too where that is allowed, and maps the rings. Close the events also if it fails. */
int jitscope_perf_events_open(struct jitscope_perf_events *events, uint64_t period, pid_t target,
                              struct jitscope_error *error);
void jitscope_perf_events_close(struct jitscope_perf_events *events);

/* Maps rings for the CPUs that `allowed` has gained. Returns 0 or a negative errno. */
int jitscope_perf_events_widen(struct jitscope_perf_events *events);

/* Opens a thread's events for the CPUs from index `first_cpu` on. Its later threads and children inherit
   them. Returns 0 or a negative errno. */
int jitscope_perf_events_add(struct jitscope_perf_events *events, pid_t tid, size_t first_cpu,
                             enum jitscope_following following);

/* The same for a further clock, which gives only samples. Appends its descriptors, also if it fails. */
int jitscope_perf_events_add_clock(const struct jitscope_perf_events *events, pid_t tid, uint64_t period,
                                   jitscope_perf_descriptors *descriptors);

/* Stops the kernel from handing a thread's clocks to the children that it starts from now on, as it does when
   it switches from one to the other. Returns a descriptor, or a negative errno. */
int jitscope_perf_events_anchor(pid_t tid);

#endif
