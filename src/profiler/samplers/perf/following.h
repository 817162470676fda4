/* Turns the kernel's records into trace events, and keeps the books on each thread as it goes. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_PERF_FOLLOWING_H
#define JITSCOPE_PROFILER_SAMPLERS_PERF_FOLLOWING_H

#include "profiler/samplers/perf/bursts.h"
#include "profiler/samplers/perf/escorts.h"
#include "profiler/samplers/perf/late_samples.h"
#include "profiler/samplers/perf/ledger.h"
#include "profiler/samplers/perf/watching.h"

struct jitscope_follower {
    struct jitscope_recorder *recorder;
    struct jitscope_accounts *accounts;
    struct jitscope_perf_threads threads;
    struct jitscope_ledger ledger;
    struct jitscope_bursts bursts;
    struct jitscope_watching *watching; /* NULL without --wall */
    struct jitscope_escorts escorts;
    struct jitscope_late_samples late;
    uint64_t missed_since;   /* the start of the latest gap in the side-band records, or 0 */
    uint64_t last_side_band; /* the time of the latest mapping, fork, exec or exit */
};

/* Borrows all. The follower must not move. */
void jitscope_follower_init(struct jitscope_follower *follower, struct jitscope_sampler *sampler,
                            struct jitscope_recorder *recorder, const struct jitscope_perf_events *events,
                            const struct jitscope_plans *plans);

/* Records the rest of each thread's time, up to `now`, and frees all. */
void jitscope_follower_finish(struct jitscope_follower *follower, uint64_t now);

/* Takes the lane's record. */
void jitscope_follower_take(struct jitscope_follower *follower, struct jitscope_merge_lane *lane);

/* Takes up the threads that the recorder knows of, where records of them have been missed. */
void jitscope_follower_catch_up(struct jitscope_follower *follower, uint64_t now);

#endif
