/* The events of the perf sampler, and their rings.
 *
 * The kernel maps a ring for an inherited event only if it is bound to one CPU, so each CPU has two: one for
 * samples, and one for side-band records of mappings, forks and exits, which must wake the recorder at once
 * while the process can still be looked at.
 */
#ifndef JITSCOPE_PROFILER_SAMPLERS_PERF_PERF_EVENTS_H
#define JITSCOPE_PROFILER_SAMPLERS_PERF_PERF_EVENTS_H

#include "base/array.h"
#include "base/table.h"
#include "profiler/samplers/perf/perf_ring.h"
#include "profiler/samplers/sampler.h"

/* What a thread has on each CPU. */
enum jitscope_perf_role {
    JITSCOPE_PERF_SIDE_BAND,
    JITSCOPE_PERF_FIRST_CLOCK,
    JITSCOPE_PERF_SECOND_CLOCK,
    JITSCOPE_PERF_ROLES
};

/* A ring belongs to an idle event of our own, so that it outlasts any one of the program's threads. */
struct jitscope_perf_output {
    int fd; /* -1 for a CPU that is offline */
    struct jitscope_perf_ring ring;
};

struct jitscope_perf_cpu {
    struct jitscope_perf_output side_band;
    struct jitscope_perf_output samples;
};

struct jitscope_perf_event {
    int fd;
    enum jitscope_perf_role role;
};

struct jitscope_perf_events {
    unsigned frequency;
    struct perf_event_attr sampling;
    struct perf_event_attr side_band;
    struct jitscope_perf_cpu *cpus;
    int cpu_count;
    size_t sample_ring_size;
    JITSCOPE_ARRAY(struct jitscope_perf_event) open;
    struct jitscope_table index_by_id; /* in `open`, plus one */
};

/* Chooses what to count, and maps the rings. Close the events also if it fails. */
int jitscope_perf_events_open(struct jitscope_perf_events *events, unsigned frequency,
                              struct jitscope_error *error);
void jitscope_perf_events_close(struct jitscope_perf_events *events);

/* Opens the events of a thread, which its later threads and children inherit. Returns 0 or a negative errno.
 */
int jitscope_perf_events_add(struct jitscope_perf_events *events, pid_t tid,
                             enum jitscope_following following);

enum jitscope_perf_role jitscope_perf_events_role(const struct jitscope_perf_events *events, uint64_t id);
void jitscope_perf_events_disable(const struct jitscope_perf_events *events);

/* All the samples that did not fit. 0 before Linux 6.0. */
uint64_t jitscope_perf_events_count_lost(const struct jitscope_perf_events *events);

#endif
