#include "profiler/samplers/perf/following.h"

#include "profiler/recorder/rereading.h"
#include "profiler/samplers/perf/perf_trace.h"

/* The kernel takes up a throttled clock at its next tick. */
#define LONGEST_THROTTLE (10 * JITSCOPE_MILLISECOND)

void jitscope_follower_init(struct jitscope_follower *follower, struct jitscope_sampler *sampler,
                            struct jitscope_recorder *recorder, const struct jitscope_perf_events *events,
                            const struct jitscope_plans *plans) {
    *follower = (struct jitscope_follower){
        .recorder = recorder,
        .accounts = &sampler->accounts,
        .ledger = {&follower->threads, &sampler->accounts, recorder, events->attributes.sample_period,
                   .samples_kernel = !events->attributes.exclude_kernel},
        .bursts = {events, .threads = &follower->threads},
        .escorts.snapshotter.copies.plans = plans,
        .watching = sampler->samples_waits ? jitscope_watching_create(recorder, plans) : NULL};
}

/* ---- Threads ---- */

static void begin_watching(const struct jitscope_follower *follower, struct jitscope_perf_thread *thread,
                           uint64_t time) {
    if (follower->watching)
        jitscope_watching_begin(thread, time);
}

static void close_thread(struct jitscope_follower *follower, struct jitscope_perf_thread *thread) {
    if (follower->watching)
        jitscope_watching_end(follower->watching, thread);
    jitscope_ledger_close(&follower->ledger, thread,
                          jitscope_bursts_period_of(&follower->bursts, thread, thread->counted_until));
    jitscope_perf_threads_remove(&follower->threads, thread);
}

void jitscope_follower_finish(struct jitscope_follower *follower, uint64_t now) {
    jitscope_bursts_close(&follower->bursts);
    jitscope_late_samples_flush(&follower->late, follower->recorder, UINT64_MAX);
    for (size_t i = 0; i < follower->threads.list.count; i++) {
        jitscope_perf_threads_count(&follower->threads, follower->threads.list.items[i], now);
        jitscope_perf_threads_check(&follower->threads, follower->threads.list.items[i]);
    }
    while (follower->threads.list.count > 0)
        close_thread(follower, follower->threads.list.items[follower->threads.list.count - 1]);
    jitscope_escorts_free(&follower->escorts);
    jitscope_watching_destroy(follower->watching);
    jitscope_perf_threads_free(&follower->threads);
}

void jitscope_follower_catch_up(struct jitscope_follower *follower, uint64_t now) {
    struct jitscope_perf_threads *threads = &follower->threads;
    struct jitscope_known_threads known = jitscope_recorder_list_threads(follower->recorder);
    for (size_t i = 0; i < known.list.count; i++)
        jitscope_perf_threads_meet(threads, known.list.items[i].pid, known.list.items[i].tid, now);
    free(known.list.items);
    for (size_t i = threads->list.count; i-- > 0;) {
        struct jitscope_perf_thread *thread = threads->list.items[i];
        if (jitscope_perf_threads_resume(threads, thread, now))
            begin_watching(follower, thread, now);
        else
            close_thread(follower, thread);
    }
}

static void take_fork(struct jitscope_follower *follower, const struct jitscope_trace_event *event) {
    struct jitscope_perf_thread *thread =
        jitscope_perf_threads_meet(&follower->threads, event->pid, event->tid, event->time);
    if (thread->has_base) /* it started during the attach */
        return;
    thread->creator = event->parent.tid;
    thread->born = event->time;
    thread->place = JITSCOPE_THREAD_QUEUED;
    thread->has_base = true;
    jitscope_bursts_take_birth(&follower->bursts, thread);
    begin_watching(follower, thread, event->time);
}

/* A thread that execs takes the id of its process. */
static void take_exec(struct jitscope_follower *follower, const struct jitscope_trace_event *event) {
    for (size_t i = follower->threads.list.count; i-- > 0;) {
        struct jitscope_perf_thread *thread = follower->threads.list.items[i];
        if (thread->pid == event->pid && thread->tid != event->tid)
            close_thread(follower, thread);
    }
}

static struct jitscope_perf_thread *see(struct jitscope_follower *follower,
                                        const struct jitscope_merge_lane *lane) {
    const struct jitscope_perf_record *record = &lane->record;
    struct jitscope_perf_thread *thread =
        jitscope_perf_threads_meet(&follower->threads, record->pid, record->tid, record->time);
    jitscope_perf_threads_see(&follower->threads, thread, record->time, lane->cpu->number);
    begin_watching(follower, thread, record->time);
    return thread;
}

static void take_switch(struct jitscope_follower *follower, const struct jitscope_merge_lane *lane) {
    struct jitscope_perf_thread *thread = see(follower, lane);
    thread->has_switched = true;
    if (lane->header->misc & PERF_RECORD_MISC_SWITCH_OUT)
        thread->place = lane->header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? JITSCOPE_THREAD_QUEUED
                                                                                 : JITSCOPE_THREAD_BLOCKED;
}

static void take_side_band(struct jitscope_follower *follower, const struct jitscope_merge_lane *lane,
                           const struct jitscope_trace_event *event) {
    if (event->kind == JITSCOPE_TRACE_FORK) {
        take_fork(follower, event);
    } else if (event->kind == JITSCOPE_TRACE_EXEC) {
        take_exec(follower, event);
        see(follower, lane);
    } else if (event->kind == JITSCOPE_TRACE_EXIT) {
        struct jitscope_perf_thread *thread = see(follower, lane);
        jitscope_bursts_take_exit(&follower->bursts, thread);
        close_thread(follower, thread);
    }
    follower->last_side_band = event->time;
    jitscope_accounts_take(follower->accounts, event);
    jitscope_recorder_trace(follower->recorder, event);
}

/* ---- Samples ---- */

static void add_kernel(const struct jitscope_perf_record *record, struct jitscope_trace_sample *sample) {
    const struct jitscope_perf_sample *given = &record->sample;
    sample->measure.state = JITSCOPE_STATE_KERNEL;
    sample->kernel_chain = given->kernel_chain_length ? given->kernel_chain : &given->address;
    sample->kernel_chain_length = JITSCOPE_MAX(given->kernel_chain_length, 1);
}

static void take_sample(struct jitscope_follower *follower, const struct jitscope_merge_lane *lane,
                        struct jitscope_trace_event *event) {
    struct jitscope_perf_thread *thread = see(follower, lane);
    uint64_t period = lane->record.sample.period, usual = follower->ledger.period;
    bool is_fast = period != usual;
    if (is_fast != (jitscope_bursts_period_of(&follower->bursts, thread, event->time) != usual))
        return;
    if (lane->record.mode != PERF_RECORD_MISC_USER)
        add_kernel(&lane->record, &event->sample);
    if (follower->missed_since && !jitscope_recorder_find_process(follower->recorder, event->pid))
        jitscope_recorder_reread(follower->recorder, event->pid, follower->missed_since);
    bool is_late = !jitscope_escorts_complete(&follower->escorts, lane, event);
    /* A late sample hands its weight on, so it must have one. */
    jitscope_ledger_weigh(&follower->ledger, thread, event, period, is_fast && !is_late);
    jitscope_accounts_take(follower->accounts, event);
    if ((!is_late && (is_fast || event->sample.capture.word_count == 0)) ||
        jitscope_late_samples_take(&follower->late, event, is_late))
        jitscope_recorder_trace(follower->recorder, event);
}

void jitscope_follower_take(struct jitscope_follower *follower, struct jitscope_merge_lane *lane) {
    struct jitscope_trace_event event;
    if (lane->header->type == PERF_RECORD_SWITCH)
        take_switch(follower, lane);
    else if (lane->header->type == PERF_RECORD_THROTTLE)
        jitscope_ledger_note_loss(&follower->ledger, JITSCOPE_MARK_THROTTLED,
                                  lane->record.time + LONGEST_THROTTLE);
    else if (!lane->is_parsed || !jitscope_perf_trace_convert(jitscope_arch_native(), &lane->record, &event))
        return;
    else if (event.kind == JITSCOPE_TRACE_SAMPLE)
        take_sample(follower, lane, &event);
    else if (event.kind != JITSCOPE_TRACE_LOST) /* the ledger finds what was lost */
        take_side_band(follower, lane, &event);
}
