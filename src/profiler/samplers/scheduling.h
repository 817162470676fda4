/* How the kernel schedules a sampler's own thread. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_SCHEDULING_H
#define JITSCOPE_PROFILER_SAMPLERS_SCHEDULING_H

/* Asks that the calling thread get a CPU soon after it wakes, even among hundreds of the program's. Call it
   after the program's fork, since children inherit it. */
void jitscope_scheduling_request_low_latency(void);

#endif
