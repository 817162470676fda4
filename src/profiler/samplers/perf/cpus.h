/* The CPUs on which a process can run. Each costs the program an event for every thread that it starts. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_PERF_CPUS_H
#define JITSCOPE_PROFILER_SAMPLERS_PERF_CPUS_H

#include <sched.h>
#include <stdbool.h>

enum { JITSCOPE_MAX_CPUS = 8192 }; /* as in the kernel */

struct jitscope_cpus {
    cpu_set_t parts[JITSCOPE_MAX_CPUS / CPU_SETSIZE];
};

static inline bool jitscope_cpus_have(const struct jitscope_cpus *cpus, int cpu) {
    return CPU_ISSET_S((size_t)cpu, sizeof *cpus, cpus->parts);
}

/* The online CPUs of its cpuset. Its affinity would not do, since a program may widen that. 0 is ourselves.
 */
struct jitscope_cpus jitscope_cpus_allowed(pid_t pid);

/* Adds those of a thread's affinity, and returns whether any was new. */
bool jitscope_cpus_add_affinity(struct jitscope_cpus *cpus, pid_t tid);

#endif
