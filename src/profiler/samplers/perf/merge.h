/* Reads all CPUs' rings as one, in the order of time. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_PERF_MERGE_H
#define JITSCOPE_PROFILER_SAMPLERS_PERF_MERGE_H

#include "format/profiler/perf/record.h"
#include "profiler/samplers/perf/escort.h"

/* One CPU's ring, as far as it has been read. */
struct jitscope_merge_lane {
    struct jitscope_perf_cpu *cpu;
    struct jitscope_escort *escort; /* or NULL */
    uint64_t position;
    const struct perf_event_header *header; /* of the record there */
    struct jitscope_perf_record record;
    bool is_parsed; /* otherwise `record` has only a time and a thread */
    /* A thread that starts during an attach may both inherit an event and be given its own. Only the first to
       be heard from counts: its id, by thread. */
    struct jitscope_table chosen;
};

/* Set `events`, and zero the rest. */
struct jitscope_merge {
    const struct jitscope_perf_events *events;
    JITSCOPE_ARRAY(struct jitscope_merge_lane *) lanes; /* as the events' CPUs */
    JITSCOPE_ARRAY(struct jitscope_merge_lane *) heap;  /* those with a record */
    bool has_lent;
    /* Whether a ring has had no room for one. The caller clears these. */
    bool has_lost_samples;
    bool has_lost_side_band;
};

/* Destroys the lanes' escorts too. */
void jitscope_merge_free(struct jitscope_merge *merge);

/* Looks for new records, and for new CPUs. */
void jitscope_merge_begin(struct jitscope_merge *merge);

/* The lane with the oldest record, which lasts until the next call. NULL once none is as old as `*now`, which
   is put back if a sample has to wait for its escort. */
struct jitscope_merge_lane *jitscope_merge_next(struct jitscope_merge *merge, uint64_t *now);

#endif
