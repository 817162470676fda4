/* A thread that stays on one CPU, and takes a snapshot for each sample of a VM there.
 *
 * The kernel wakes it as it writes the sample, and it then runs in the sampled thread's place. So that
 * thread's stack and heap are still as sampled, although nothing has stopped or signalled it. The escort only
 * looks at the ring; the recorder's thread empties it, as far as the escort has come.
 *
 * The scheduler may let the sampled thread go on instead, chiefly when two samples fall close together or the
 * CPU is crowded. late_samples.h deals with that.
 */
#ifndef JITSCOPE_PROFILER_SAMPLERS_PERF_ESCORT_H
#define JITSCOPE_PROFILER_SAMPLERS_PERF_ESCORT_H

#include "profiler/inspect/plans.h"
#include "profiler/samplers/perf/perf_events.h"

/* After this long, a stack that looks unchanged may be so by chance. */
#define JITSCOPE_ESCORT_TOO_LATE (100 * JITSCOPE_MILLISECOND)

struct jitscope_escort;

/* Borrows all, and starts at the ring's oldest record. NULL if no thread can be started. */
struct jitscope_escort *jitscope_escort_start(const struct perf_event_attr *attributes,
                                              const struct jitscope_perf_cpu *cpu,
                                              const struct jitscope_plans *plans);

/* Ends the thread. Its snapshots remain. These two accept NULL. */
void jitscope_escort_stop(struct jitscope_escort *escort);
void jitscope_escort_destroy(struct jitscope_escort *escort);

/* It then looks at no further samples. */
void jitscope_escort_let_rest(struct jitscope_escort *escort);

/* If it rests, it goes on from this position in the ring. It may have been about to, so call this again. */
void jitscope_escort_wake(struct jitscope_escort *escort, uint64_t position);

bool jitscope_escort_has_seen(const struct jitscope_escort *escort, uint64_t position);

/* It has finished with all that lies before this in the ring. */
uint64_t jitscope_escort_position(const struct jitscope_escort *escort);

/* Whether the sample at this position, taken at this time, may yet get a snapshot. */
bool jitscope_escort_is_awaited(const struct jitscope_escort *escort, uint64_t position, uint64_t time);

/* Gives the sample at this position its snapshot, if it has one. That lasts until the next call. Fails if it
   came too late for the frames on the heap. */
bool jitscope_escort_complete(struct jitscope_escort *escort, uint64_t position,
                              struct jitscope_trace_sample *sample);

#endif
