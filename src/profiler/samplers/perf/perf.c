/* Sampling with perf_event_open. */
#include <errno.h>
#include <limits.h>

#include "base/clock.h"
#include "base/must.h"
#include "profiler/process/procfs.h"
#include "profiler/recorder/rereading.h"
#include "profiler/samplers/perf/escort.h"
#include "profiler/samplers/perf/late_samples.h"
#include "profiler/samplers/perf/perf_events.h"
#include "profiler/samplers/perf/perf_trace.h"
#include "profiler/samplers/scheduling.h"

enum {
    /* Each pass finds the threads that were started during the one before by a thread not yet reached. */
    ATTACH_PASSES = 4,
    LONGEST_SIDE_BAND = PATH_MAX + 128,
};

struct perf_sampler {
    struct jitscope_sampler sampler;
    const struct jitscope_arch *arch;
    struct jitscope_perf_events events;
    struct jitscope_plans *plans;
    struct jitscope_escort **escorts; /* by CPU; NULL until a process has a plan */
    struct jitscope_late_samples late;
    uint64_t lost_samples; /* those already reported */
    uint64_t whole_until;  /* no side-band record from before this time is missing */
    uint64_t missed_since; /* the start of the latest gap in the side-band records, or 0 */

    /* A thread that starts during an attach may both inherit events and be given its own. Only the first to
       be heard from counts: for each CPU, its id by thread and role. NULL unless attached. */
    struct jitscope_table *chosen;
};

static int add_new_threads(struct perf_sampler *perf, pid_t pid, struct jitscope_table *reached) {
    struct jitscope_thread_ids threads = jitscope_procfs_threads(pid);
    int result = 0;
    for (size_t i = 0; i < threads.list.count && result == 0; i++) {
        pid_t tid = threads.list.items[i];
        if (jitscope_table_get(reached, (uint32_t)tid))
            continue;
        jitscope_must_succeed(jitscope_table_put(reached, (uint32_t)tid, true));
        result = jitscope_perf_events_add(&perf->events, tid, JITSCOPE_FOLLOW_FROM_NOW);
        if (result == -ESRCH)
            result = 0;
    }
    free(threads.list.items);
    return result;
}

static int attach(struct perf_sampler *perf, struct jitscope_recorder *recorder, pid_t pid) {
    perf->chosen = jitscope_must_allocate((size_t)perf->events.cpu_count, sizeof *perf->chosen);
    struct jitscope_table reached = {0};
    int result = 0;
    for (int pass = 0; pass < ATTACH_PASSES && result == 0; pass++)
        result = add_new_threads(perf, pid, &reached);
    jitscope_table_free(&reached);
    if (result < 0)
        return result;
    jitscope_recorder_reread(recorder, pid, perf->whole_until);
    return jitscope_recorder_find_process(recorder, pid) ? 0 : -ESRCH;
}

static int follow(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder, pid_t pid,
                  enum jitscope_following following, struct jitscope_error *error) {
    struct perf_sampler *perf = (struct perf_sampler *)sampler;
    jitscope_scheduling_request_low_latency();
    jitscope_recorder_inspect(recorder, perf->plans);
    perf->whole_until = jitscope_clock_now();
    int result = following == JITSCOPE_FOLLOW_FROM_NOW
                     ? attach(perf, recorder, pid)
                     : jitscope_perf_events_add(&perf->events, pid, following);
    if (result < 0)
        return jitscope_error_set(error, result, "cannot sample process %d: %s%s", pid, strerror(-result),
                                  result == -EMFILE ? "; raise `ulimit -n`, or use --sampler timer" : "");
    for (int i = 0; i < perf->events.cpu_count; i++)
        if (perf->events.cpus[i].side_band.fd >= 0)
            jitscope_recorder_watch(recorder, perf->events.cpus[i].side_band.fd);
    return 0;
}

static bool is_duplicate(struct perf_sampler *perf, int cpu, const struct jitscope_perf_record *record) {
    if (!perf->chosen || record->kind == JITSCOPE_PERF_LOSS_IN_RING)
        return false;
    uint64_t key =
        jitscope_table_pair((uint32_t)record->reporter, jitscope_perf_events_role(&perf->events, record->id));
    uint64_t chosen = jitscope_table_get(&perf->chosen[cpu], key);
    if (!chosen)
        jitscope_must_succeed(jitscope_table_put(&perf->chosen[cpu], key, record->id));
    return chosen && chosen != record->id;
}

static void forget_choices(struct perf_sampler *perf, pid_t tid) {
    for (int cpu = 0; perf->chosen && cpu < perf->events.cpu_count; cpu++)
        for (unsigned role = 0; role < JITSCOPE_PERF_ROLES; role++)
            jitscope_table_remove(&perf->chosen[cpu], jitscope_table_pair((uint32_t)tid, role));
}

/* Fails for a record that is of no use. */
static bool read_event(struct perf_sampler *perf, int cpu, const struct perf_event_attr *attributes,
                       const struct perf_event_header *header, struct jitscope_trace_event *event_out) {
    struct jitscope_perf_record record;
    if (jitscope_perf_record_parse(attributes, header, &record) <= 0 || is_duplicate(perf, cpu, &record) ||
        !jitscope_perf_trace_convert(perf->arch, &record, event_out))
        return false;
    /* Two clocks share the sampling, so neither's own period is what a sample stands for. */
    if (event_out->kind == JITSCOPE_TRACE_SAMPLE)
        event_out->sample.measure = (struct jitscope_measure){
            JITSCOPE_STATE_USER, .duration = jitscope_sampler_period(&perf->sampler)};
    return true;
}

/* Returns the CPU's oldest side-band record that is of use, leaving it in the ring. */
static const struct perf_event_header *peek_side_band(struct perf_sampler *perf, int cpu,
                                                      struct jitscope_trace_event *event_out) {
    struct jitscope_perf_ring *ring = &perf->events.cpus[cpu].side_band.ring;
    const struct perf_event_header *header;
    while ((header = jitscope_perf_ring_peek(ring)) &&
           !read_event(perf, cpu, &perf->events.side_band, header, event_out))
        jitscope_perf_ring_drop(ring, header);
    return header;
}

/* A process's mappings must outlast its samples. */
static bool must_wait_for_escorts(const struct perf_sampler *perf, const struct jitscope_trace_event *event) {
    if (event->kind != JITSCOPE_TRACE_EXIT || event->tid != event->pid)
        return false;
    for (int i = 0; perf->escorts && i < perf->events.cpu_count; i++)
        if (perf->escorts[i] && jitscope_escort_is_behind(perf->escorts[i], event->time))
            return true;
    return false;
}

/* Merges the CPUs' rings by time. What came after `now` waits, since its cause may be in a ring already
 * passed. Puts `now` back if it has to stop earlier. Returns whether the kernel told of a loss. */
static bool drain_side_band(struct perf_sampler *perf, struct jitscope_recorder *recorder, uint64_t *now) {
    for (bool has_gap = false;;) {
        struct jitscope_perf_ring *oldest_ring = NULL;
        const struct perf_event_header *oldest_header = NULL;
        struct jitscope_trace_event oldest = {.time = *now};
        for (int i = 0; i < perf->events.cpu_count; i++) {
            struct jitscope_trace_event event;
            const struct perf_event_header *header = peek_side_band(perf, i, &event);
            if (header && event.time <= oldest.time) {
                oldest_ring = &perf->events.cpus[i].side_band.ring;
                oldest_header = header;
                oldest = event;
            }
        }
        if (!oldest_ring)
            return has_gap;
        if (must_wait_for_escorts(perf, &oldest)) {
            *now = oldest.time;
            return has_gap;
        }
        if (oldest.kind == JITSCOPE_TRACE_FORK || oldest.kind == JITSCOPE_TRACE_EXIT)
            forget_choices(perf, oldest.tid);
        if (oldest.kind == JITSCOPE_TRACE_LOST)
            has_gap = true;
        else
            jitscope_recorder_trace(recorder, &oldest);
        jitscope_perf_ring_drop(oldest_ring, oldest_header);
    }
}

/* The kernel tells of a loss only with the next record that fits, which may never come. */
static bool has_full_side_band_ring(const struct perf_sampler *perf) {
    for (int i = 0; i < perf->events.cpu_count; i++) {
        const struct jitscope_perf_output *side_band = &perf->events.cpus[i].side_band;
        if (side_band->fd >= 0 && jitscope_perf_ring_room(&side_band->ring) < LONGEST_SIDE_BAND)
            return true;
    }
    return false;
}

static void take_sample(struct perf_sampler *perf, struct jitscope_recorder *recorder,
                        const struct jitscope_trace_event *event) {
    if (event->kind == JITSCOPE_TRACE_LOST)
        perf->lost_samples += event->lost_samples;
    else if (event->sample.chain_length == 0)
        return;
    else if (perf->missed_since && !jitscope_recorder_find_process(recorder, event->pid))
        jitscope_recorder_reread(recorder, event->pid, perf->missed_since);
    jitscope_recorder_trace(recorder, event);
}

/* Returns whether the sample is to be recorded now. */
static bool complete(struct perf_sampler *perf, struct jitscope_escort *escort, uint64_t position,
                     struct jitscope_trace_event *event) {
    bool is_late = !jitscope_escort_complete(escort, position, &event->sample);
    return (!is_late && event->sample.capture.word_count == 0) ||
           jitscope_late_samples_take(&perf->late, event, is_late);
}

/* What came after `now` waits for the mappings before it. */
static void drain_samples(struct perf_sampler *perf, struct jitscope_recorder *recorder, int cpu,
                          uint64_t now) {
    struct jitscope_perf_ring *ring = &perf->events.cpus[cpu].samples.ring;
    struct jitscope_escort *escort = perf->escorts ? perf->escorts[cpu] : NULL;
    for (const struct perf_event_header *header; (header = jitscope_perf_ring_peek(ring));) {
        struct jitscope_trace_event event;
        uint64_t position = ring->control->data_tail;
        if (escort && !jitscope_escort_has_passed(escort, position))
            return;
        if (header->type == PERF_RECORD_THROTTLE)
            jitscope_recorder_note(recorder, "The kernel throttled sampling. Try a lower rate (-F).");
        if (read_event(perf, cpu, &perf->events.sampling, header, &event)) {
            if (event.time > now)
                return;
            if (!escort || event.kind != JITSCOPE_TRACE_SAMPLE || complete(perf, escort, position, &event))
                take_sample(perf, recorder, &event);
        }
        jitscope_perf_ring_drop(ring, header);
    }
}

static void start_escorts(struct perf_sampler *perf, struct jitscope_recorder *recorder) {
    perf->escorts = jitscope_must_allocate((size_t)perf->events.cpu_count, sizeof(struct jitscope_escort *));
    for (int i = 0; i < perf->events.cpu_count; i++)
        if (perf->events.cpus[i].samples.fd >= 0 &&
            !(perf->escorts[i] = jitscope_escort_start(&perf->events, i, perf->plans)))
            jitscope_recorder_note(recorder,
                                   "The recorder could not start a thread for each CPU, so some stacks "
                                   "lack a VM's frames. Raise `ulimit -u`, or use --sampler timer.");
}

static void drain(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder, uint64_t now) {
    struct perf_sampler *perf = (struct perf_sampler *)sampler;
    bool was_full = has_full_side_band_ring(perf);
    if (drain_side_band(perf, recorder, &now) || was_full) {
        perf->missed_since = perf->whole_until;
        jitscope_recorder_mend_gap(recorder, perf->missed_since);
    }
    perf->whole_until = now;
    for (int i = 0; i < perf->events.cpu_count; i++)
        drain_samples(perf, recorder, i, now);
    jitscope_late_samples_flush(&perf->late, recorder, now);
    if (!perf->escorts && now != UINT64_MAX && jitscope_plans_were_published(perf->plans))
        start_escorts(perf, recorder);
}

static void report_last_losses(const struct perf_sampler *perf, struct jitscope_recorder *recorder) {
    uint64_t lost = jitscope_perf_events_count_lost(&perf->events);
    if (lost > perf->lost_samples)
        jitscope_recorder_trace(recorder,
                                &(struct jitscope_trace_event){.kind = JITSCOPE_TRACE_LOST,
                                                               .lost_samples = lost - perf->lost_samples});
}

static void finish(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder) {
    struct perf_sampler *perf = (struct perf_sampler *)sampler;
    jitscope_perf_events_disable(&perf->events);
    for (int i = 0; perf->escorts && i < perf->events.cpu_count; i++)
        jitscope_escort_stop(perf->escorts[i]);
    if (recorder) {
        drain(sampler, recorder, UINT64_MAX);
        report_last_losses(perf, recorder);
        jitscope_recorder_stop_inspecting(recorder);
    }
    for (int i = 0; perf->escorts && i < perf->events.cpu_count; i++)
        jitscope_escort_destroy(perf->escorts[i]);
    free(perf->escorts);
    jitscope_plans_destroy(perf->plans);
    for (int i = 0; perf->chosen && i < perf->events.cpu_count; i++)
        jitscope_table_free(&perf->chosen[i]);
    free(perf->chosen);
    jitscope_perf_events_close(&perf->events);
    free(perf);
}

int jitscope_perf_sampler_create(const struct jitscope_sampler_options *options, struct jitscope_error *error,
                                 struct jitscope_sampler **sampler_out) {
    struct perf_sampler *perf = jitscope_must_allocate(1, sizeof *perf);
    perf->plans = jitscope_plans_create();
    int result = jitscope_perf_events_open(
        &perf->events, options->frequency ? options->frequency : JITSCOPE_DEFAULT_FREQUENCY, error);
    if (result < 0) {
        finish(&perf->sampler, NULL);
        return result;
    }
    perf->arch = jitscope_arch_native();
    size_t half_a_ring = perf->events.sample_ring_size / JITSCOPE_STACK_COPY_SIZE / 2; /* in samples */
    perf->sampler =
        (struct jitscope_sampler){.name = "cpu-clock",
                                  .frequency = perf->events.frequency,
                                  .patience = half_a_ring * JITSCOPE_SECOND / perf->events.frequency,
                                  .follow = follow,
                                  .drain = drain,
                                  .finish = finish};
    *sampler_out = &perf->sampler;
    return 0;
}
