#include "profiler/samplers/perf/watching.h"

#include "base/must.h"

#define MEAN_INTERVAL (3 * JITSCOPE_MILLISECOND)

/* Looks slow down before they take more of a CPU than one in this. */
enum { LEAST_SPACING = 25 };
#define MOST_DEBT JITSCOPE_SECOND

struct jitscope_watching {
    uint64_t looked_at, next_look;
    uint64_t debt; /* the time that would make up for what the looks have cost */
    struct jitscope_snapshotter snapshotter;
    struct jitscope_wait_watcher watcher;
};

static void give(void *recorder, const struct jitscope_trace_event *event) {
    jitscope_recorder_trace(recorder, event);
}

struct jitscope_watching *jitscope_watching_create(struct jitscope_recorder *recorder,
                                                   const struct jitscope_plans *plans) {
    struct jitscope_watching *watching = jitscope_must_allocate(1, sizeof *watching);
    watching->snapshotter.copies.plans = plans;
    watching->watcher.give = give;
    watching->watcher.knows_preemptions = true;
    watching->watcher.context = recorder;
    watching->watcher.snapshotter = &watching->snapshotter;
    watching->watcher.room = jitscope_must_have(malloc(sizeof *watching->watcher.room));
    return watching;
}

void jitscope_watching_destroy(struct jitscope_watching *watching) {
    if (!watching)
        return;
    jitscope_plan_copies_free(&watching->snapshotter.copies);
    free(watching->watcher.room);
    free(watching);
}

/* As far as the switches tell. */
static struct jitscope_schedule estimate(const struct jitscope_perf_thread *thread) {
    return (struct jitscope_schedule){thread->base + thread->used,
                                      .queued_time = thread->watch.schedule.queued_time + thread->queued};
}

void jitscope_watching_begin(struct jitscope_perf_thread *thread, uint64_t time) {
    struct jitscope_schedule schedule = {0};
    if (thread->watch.looked_at)
        return;
    if (!thread->creator && !jitscope_procfs_schedule(thread->pid, thread->tid, &schedule))
        schedule = estimate(thread);
    thread->watch = jitscope_wait_watch_begin(thread->pid, thread->tid, time, schedule);
}

static void look_at(struct jitscope_watching *watching, struct jitscope_perf_thread *thread, uint64_t now) {
    struct jitscope_schedule schedule;
    if (!thread->has_switched) {
        if (thread->watch.is_waiting)
            jitscope_wait_watch_go_on(&watching->watcher, &thread->watch, now);
        return;
    }
    if (!jitscope_procfs_schedule(thread->pid, thread->tid, &schedule))
        schedule = estimate(thread);
    thread->has_switched = false;
    thread->watch.preempted += thread->queued;
    thread->queued = 0;
    jitscope_wait_watch_look(&watching->watcher, &thread->watch, now, schedule);
}

uint64_t jitscope_watching_step(struct jitscope_watching *watching,
                                const struct jitscope_perf_threads *threads, uint64_t now) {
    if (now < watching->next_look)
        return watching->next_look - now;
    uint64_t start = jitscope_clock_read(CLOCK_THREAD_CPUTIME_ID);
    for (size_t i = 0; i < threads->list.count; i++)
        if (threads->list.items[i]->watch.looked_at)
            look_at(watching, threads->list.items[i], now);
    uint64_t cost = jitscope_clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
    /* Intervals vary at random, so that no program can keep step with them. One costly round, as when a
       thousand threads are first seen, must not leave a long gap. */
    uint64_t interval = MEAN_INTERVAL / 2 + jitscope_hash_u64(now) % MEAN_INTERVAL;
    watching->debt =
        watching->debt - JITSCOPE_MIN(watching->debt, now - watching->looked_at) + cost * LEAST_SPACING;
    watching->looked_at = now;
    if (watching->debt > MOST_DEBT)
        interval = JITSCOPE_MAX(interval, JITSCOPE_MIN(cost * LEAST_SPACING, watching->debt - MOST_DEBT));
    watching->next_look = now + interval;
    return interval;
}

void jitscope_watching_end(struct jitscope_watching *watching, struct jitscope_perf_thread *thread) {
    struct jitscope_schedule schedule = estimate(thread);
    thread->watch.preempted += thread->queued;
    if (thread->watch.looked_at)
        jitscope_wait_watch_end(&watching->watcher, &thread->watch, thread->counted_until, schedule);
}
