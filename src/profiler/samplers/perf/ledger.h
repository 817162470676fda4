/* Makes the perf sampler's samples add up to the CPU time that its threads have used.
 *
 * A sample weighs its period. What a thread has used beyond that has one of three causes:
 * - Ticks that gave no sample: in the kernel, if this user may not sample it; or lost. They are recorded as
 *   they build up, with a mark and no stack.
 * - The part of a period that has passed since its last tick on each CPU. That is kept in reserve, and goes
 * to its last stack when it exits.
 * - Chance, since the kernel hands a running clock on from one thread to its sibling. That cancels out, so a
 *   thread is given no more than all threads together are short of. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_PERF_LEDGER_H
#define JITSCOPE_PROFILER_SAMPLERS_PERF_LEDGER_H

#include "profiler/samplers/perf/threads.h"

/* Set the first five, and zero the rest. */
struct jitscope_ledger {
    struct jitscope_perf_threads *threads;
    struct jitscope_accounts *accounts;
    struct jitscope_recorder *recorder;
    uint64_t period;
    bool samples_kernel;

    uint64_t given;   /* to all threads; with what was stolen from them unseen */
    uint64_t reserve; /* of all living ones */
    uint64_t settled_at;
    enum jitscope_mark loss; /* why ticks gave no sample, up to `loss_until` */
    uint64_t loss_until;
};

/* Sets the weight of a sample that is about to be recorded. One that `is_open` gets none yet: it is repeated
   with its weight once it is known whether it was the thread's last. */
void jitscope_ledger_weigh(struct jitscope_ledger *ledger, struct jitscope_perf_thread *thread,
                           struct jitscope_trace_event *event, uint64_t period, bool is_open);

/* Ticks up to `time` may have been lost. */
void jitscope_ledger_note_loss(struct jitscope_ledger *ledger, enum jitscope_mark cause, uint64_t time);

/* Once all records up to `now` have been taken. */
void jitscope_ledger_settle(struct jitscope_ledger *ledger, uint64_t now);

/* Records the rest of a thread's time. `period` is that of the clock which sampled it. */
void jitscope_ledger_close(struct jitscope_ledger *ledger, struct jitscope_perf_thread *thread,
                           uint64_t period);

/* The time that has been used and not yet recorded. */
uint64_t jitscope_ledger_pending(const struct jitscope_ledger *ledger);

#endif
