/* Samples whose thread ran on before its escort came, so that its frames on the heap are lost.
 *
 * That is the scheduler's choice, and has nothing to do with what the thread was doing. So such a sample is
 * dropped, and its time is added to the thread's next one, as if the rate had been lower for a moment. If
 * none follows soon, it is recorded without those frames. No time is lost either way.
 */
#ifndef JITSCOPE_PROFILER_SAMPLERS_PERF_LATE_SAMPLES_H
#define JITSCOPE_PROFILER_SAMPLERS_PERF_LATE_SAMPLES_H

#include "base/array.h"
#include "profiler/recorder/recorder.h"

/* Zero it to start. */
struct jitscope_late_samples {
    JITSCOPE_ARRAY(struct jitscope_late_sample *) waiting; /* at most one for each thread */
    uint64_t named_time, unnamed_time;
};

/* For each sample that has a capture, or that `is_late` for one. Adds the time of the thread's late samples
   to it. Returns whether it is to be recorded now. */
bool jitscope_late_samples_take(struct jitscope_late_samples *late, struct jitscope_trace_event *event,
                                bool is_late);

/* Records those that cannot wait any longer. At UINT64_MAX that is all, and nothing remains to be freed. */
void jitscope_late_samples_flush(struct jitscope_late_samples *late, struct jitscope_recorder *recorder,
                                 uint64_t now);

#endif
