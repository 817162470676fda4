/* Sampling with perf_event_open. docs/samplers.md gives the method.
 *
 *   perf_events.h   opens a clock for each thread and CPU, and a ring for each CPU
 *   escorts.h       take a VM's snapshot at each sample
 *   merge.h         reads the rings in the order of time
 *   following.h     turns their records into trace events, with the help of:
 *     threads.h       what each thread has used, from its context switches
 *     ledger.h        weights that add up to that
 *     bursts.h        a faster clock for short threads
 *     watching.h      the time off the CPU
 */
#include <errno.h>

#include "base/clock.h"
#include "base/must.h"
#include "profiler/recorder/rereading.h"
#include "profiler/samplers/perf/following.h"
#include "profiler/samplers/scheduling.h"

/* A period that is a round number would keep step with a program that has a round period of its own. */
#define DETUNING 1.0236068

/* No record wakes the recorder. A new process or mapping must be looked at while it is there, and those come
   in groups, so the recorder is quick for a while after each. */
#define USUAL_PATIENCE (10 * JITSCOPE_MILLISECOND)
#define QUICK_PATIENCE JITSCOPE_MILLISECOND
#define QUICK_FOR (50 * JITSCOPE_MILLISECOND)

/* Each pass finds the threads that were started during the one before by a thread not yet reached. */
enum { ATTACH_PASSES = 4 };

struct perf_sampler {
    struct jitscope_sampler sampler;
    struct jitscope_perf_events events;
    struct jitscope_plans *plans;
    struct jitscope_merge merge;
    struct jitscope_follower follower; /* has no recorder until a process is followed */
    bool may_have_duplicates;
    bool must_catch_up;
    uint64_t whole_until; /* no side-band record from before this time is missing */
};

/* ---- Starting ---- */

static int add_new_threads(struct perf_sampler *perf, pid_t pid, size_t first_cpu,
                           struct jitscope_table *reached) {
    struct jitscope_thread_ids threads = jitscope_procfs_threads(pid);
    int result = 0;
    for (size_t i = 0; i < threads.list.count && result == 0; i++) {
        pid_t tid = threads.list.items[i];
        if (jitscope_table_get(reached, (uint32_t)tid))
            continue;
        jitscope_must_succeed(jitscope_table_put(reached, (uint32_t)tid, true));
        result = jitscope_perf_events_add(&perf->events, tid, first_cpu, JITSCOPE_FOLLOW_FROM_NOW);
        if (result == -ESRCH)
            result = 0;
    }
    free(threads.list.items);
    return result;
}

static int add_process(struct perf_sampler *perf, pid_t pid, size_t first_cpu) {
    struct jitscope_table reached = {0};
    int result = 0;
    perf->may_have_duplicates = true;
    for (int pass = 0; pass < ATTACH_PASSES && result == 0; pass++)
        result = add_new_threads(perf, pid, first_cpu, &reached);
    jitscope_table_free(&reached);
    return result;
}

static int attach(struct perf_sampler *perf, struct jitscope_recorder *recorder, pid_t pid) {
    int result = add_process(perf, pid, 0);
    if (result < 0)
        return result;
    jitscope_accounts_open(&perf->sampler.accounts, pid, true, jitscope_sampler_period(&perf->sampler));
    jitscope_recorder_reread(recorder, pid, perf->whole_until);
    perf->must_catch_up = true;
    return jitscope_recorder_find_process(recorder, pid) ? 0 : -ESRCH;
}

static int launch(struct perf_sampler *perf, pid_t pid) {
    jitscope_accounts_open(&perf->sampler.accounts, pid, false, jitscope_sampler_period(&perf->sampler));
    jitscope_perf_threads_meet(&perf->follower.threads, pid, pid, perf->whole_until)->has_base = true;
    return jitscope_perf_events_add(&perf->events, pid, 0, JITSCOPE_FOLLOW_FROM_EXEC);
}

static int follow(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder, pid_t pid,
                  enum jitscope_following following, struct jitscope_error *error) {
    struct perf_sampler *perf = (struct perf_sampler *)sampler;
    jitscope_scheduling_request_low_latency();
    jitscope_recorder_inspect(recorder, perf->plans);
    jitscope_follower_init(&perf->follower, sampler, recorder, &perf->events, perf->plans);
    perf->whole_until = perf->follower.last_side_band = jitscope_clock_now();
    int result = following == JITSCOPE_FOLLOW_FROM_NOW ? attach(perf, recorder, pid) : launch(perf, pid);
    if (result < 0)
        return jitscope_error_set(error, result, "cannot sample process %d: %s%s", pid, strerror(-result),
                                  result == -EMFILE ? "; raise `ulimit -n`, or use --sampler timer" : "");
    return 0;
}

/* ---- Steps ---- */

/* The faster clock of a burst is opened only once for a thread. */
static bool is_duplicate(struct perf_sampler *perf, struct jitscope_merge_lane *lane) {
    const struct jitscope_perf_record *record = &lane->record;
    uint32_t type = lane->header->type;
    if (type == PERF_RECORD_LOST || type == PERF_RECORD_THROTTLE || type == PERF_RECORD_UNTHROTTLE ||
        (type == PERF_RECORD_SAMPLE && record->sample.period != perf->events.attributes.sample_period))
        return false;
    uint64_t chosen = jitscope_table_get(&lane->chosen, (uint32_t)record->reporter);
    if (!chosen && record->id)
        jitscope_must_succeed(jitscope_table_put(&lane->chosen, (uint32_t)record->reporter, record->id));
    if (chosen && chosen != record->id)
        return true;
    for (size_t i = 0; (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT) && i < perf->merge.lanes.count;
         i++)
        jitscope_table_remove(&perf->merge.lanes.items[i]->chosen, (uint32_t)record->tid);
    return false;
}

static void take_losses(struct perf_sampler *perf) {
    if (perf->merge.has_lost_samples)
        jitscope_ledger_note_loss(&perf->follower.ledger, JITSCOPE_MARK_LOST, jitscope_clock_now());
    perf->merge.has_lost_samples = false;
}

/* Returns the time up to which it came. */
static uint64_t take_records(struct perf_sampler *perf, uint64_t now) {
    jitscope_merge_begin(&perf->merge);
    for (struct jitscope_merge_lane *lane; (lane = jitscope_merge_next(&perf->merge, &now));) {
        take_losses(perf);
        if (lane->header->type == PERF_RECORD_LOST && perf->merge.has_lost_side_band)
            jitscope_perf_threads_doubt(&perf->follower.threads, lane->cpu->number);
        if (!perf->may_have_duplicates || !is_duplicate(perf, lane))
            jitscope_follower_take(&perf->follower, lane);
    }
    take_losses(perf);
    if (perf->merge.has_lost_side_band) {
        perf->follower.missed_since = perf->whole_until;
        jitscope_recorder_mend_gap(perf->follower.recorder, perf->whole_until);
        perf->sampler.accounts.suspect.mark = JITSCOPE_MARK_LOST;
    }
    if (perf->merge.has_lost_side_band || perf->must_catch_up)
        jitscope_follower_catch_up(&perf->follower, now);
    perf->merge.has_lost_side_band = perf->must_catch_up = false;
    perf->whole_until = JITSCOPE_MAX(perf->whole_until, now);
    return now;
}

/* A CPU may come online, and a process may be moved to another cpuset. */
static void follow_to_new_cpus(struct perf_sampler *perf, struct jitscope_recorder *recorder) {
    const struct jitscope_usage_count *count = &perf->sampler.accounts.count;
    size_t first_cpu = perf->events.cpus.count;
    bool is_wider = false;
    for (size_t i = 0; i < count->processes.count; i++)
        is_wider |= jitscope_cpus_add_affinity(&perf->events.allowed, count->processes.items[i].pid);
    if (!is_wider)
        return;
    int result = jitscope_perf_events_widen(&perf->events);
    for (size_t i = 0; i < count->processes.count && result != -EMFILE; i++)
        result = JITSCOPE_MIN(result, add_process(perf, count->processes.items[i].pid, first_cpu));
    jitscope_recorder_note(recorder, "The program was given further CPUs, and %s.",
                           result < 0 ? "could not be sampled on all of them"
                                      : "its first moments on them were missed");
    for (size_t i = 0; i < count->processes.count; i++)
        jitscope_recorder_reread(recorder, count->processes.items[i].pid, perf->whole_until);
    /* The accounts record that time. */
    for (size_t i = 0; i < perf->follower.threads.list.count; i++)
        perf->follower.threads.list.items[i]->has_base = false;
    perf->sampler.accounts.suspect.mark = JITSCOPE_MARK_UNEXPLAINED;
    perf->must_catch_up = true;
}

static uint64_t patience_at(const struct perf_sampler *perf, uint64_t now) {
    size_t half_a_ring = perf->events.ring_size / JITSCOPE_STACK_COPY_SIZE / 2; /* in samples */
    bool is_quick = now < perf->follower.last_side_band + QUICK_FOR;
    return JITSCOPE_MIN(is_quick ? QUICK_PATIENCE : USUAL_PATIENCE,
                        half_a_ring * perf->events.attributes.sample_period);
}

static uint64_t drain(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder, uint64_t now) {
    struct perf_sampler *perf = (struct perf_sampler *)sampler;
    struct jitscope_follower *follower = &perf->follower;
    uint64_t reached = take_records(perf, now);
    jitscope_ledger_settle(&follower->ledger, reached);
    jitscope_late_samples_flush(&follower->late, recorder, reached);
    jitscope_bursts_step(&follower->bursts);
    sampler->patience = reached < now ? QUICK_PATIENCE : patience_at(perf, now);
    if (follower->watching) {
        uint64_t next_look = jitscope_watching_step(follower->watching, &follower->threads, reached);
        sampler->patience = JITSCOPE_MIN(sampler->patience, next_look);
    }
    jitscope_escorts_step(&follower->escorts, &perf->merge, recorder);
    if (reached == now && jitscope_accounts_are_due(&sampler->accounts, now)) {
        follower->ledger.given += jitscope_accounts_audit(&sampler->accounts, recorder, now,
                                                          jitscope_ledger_pending(&follower->ledger));
        follow_to_new_cpus(perf, recorder);
    }
    return reached;
}

static void finish(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder) {
    struct perf_sampler *perf = (struct perf_sampler *)sampler;
    for (size_t i = 0; i < perf->merge.lanes.count; i++)
        jitscope_escort_stop(perf->merge.lanes.items[i]->escort);
    if (perf->follower.recorder) {
        jitscope_follower_finish(&perf->follower, take_records(perf, jitscope_clock_now()));
        jitscope_recorder_stop_inspecting(recorder);
    }
    jitscope_accounts_close(&sampler->accounts, perf->follower.recorder);
    jitscope_merge_free(&perf->merge);
    jitscope_plans_destroy(perf->plans);
    jitscope_perf_events_close(&perf->events);
    free(perf);
}

int jitscope_perf_sampler_create(const struct jitscope_sampler_options *options, struct jitscope_error *error,
                                 struct jitscope_sampler **sampler_out) {
    struct perf_sampler *perf = jitscope_must_allocate(1, sizeof *perf);
    perf->sampler = (struct jitscope_sampler){.name = "cpu-clock",
                                              .frequency = options->frequency ? options->frequency
                                                                              : JITSCOPE_DEFAULT_FREQUENCY,
                                              .samples_waits = options->samples_waits,
                                              .accounts.hidden_mark = JITSCOPE_MARK_SET_ID,
                                              .patience = QUICK_PATIENCE,
                                              .follow = follow,
                                              .drain = drain,
                                              .finish = finish};
    perf->plans = jitscope_plans_create();
    perf->merge.events = &perf->events;
    uint64_t period = (uint64_t)((double)jitscope_sampler_period(&perf->sampler) * DETUNING);
    int result = jitscope_perf_events_open(&perf->events, period, options->target, error);
    if (result < 0) {
        finish(&perf->sampler, NULL);
        return result;
    }
    perf->sampler.accounts.lacks_kernel_stacks = perf->events.attributes.exclude_kernel;
    *sampler_out = &perf->sampler;
    return 0;
}
