#include "profiler/samplers/perf/bursts.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define SHORTEST_MEAN_PERIOD (150 * JITSCOPE_MICROSECOND)

/* Of CPU time, so that an idle program forgets nothing. */
#define HALF_LIFE (32 * JITSCOPE_MILLISECOND)

/* A creator younger than this is likely to be short-lived itself. */
#define LEAST_AGE (3 * JITSCOPE_MILLISECOND)

enum {
    SPEED_UP = 5,
    SHORT_LIFE_IN_PERIODS = 4,
    YOUTH_IN_PERIODS = 8,
    MAX_CREATORS = 32,
    CHILDREN_BEFORE_ANCHOR = 2,
    /* The faster clock starts when short threads have one part in this many, and ends at the next. */
    STARTING_SHARE = 10,
    ENDING_SHARE = 40,
};

static uint64_t slow_period(const struct jitscope_bursts *bursts) {
    return bursts->events->attributes.sample_period;
}

static uint64_t mean_period(const struct jitscope_bursts *bursts) {
    return JITSCOPE_MAX(slow_period(bursts) / SPEED_UP, SHORTEST_MEAN_PERIOD);
}

/* Threads that all do the same would otherwise all be sampled in the same places. */
static uint64_t random_period(struct jitscope_bursts *bursts) {
    return mean_period(bursts) / 2 + jitscope_hash_u64(++bursts->changes) % mean_period(bursts);
}

static void close_from(struct jitscope_bursts *bursts, size_t first) {
    while (bursts->clocks.count > first)
        close(bursts->clocks.items[--bursts->clocks.count]);
}

void jitscope_bursts_close(struct jitscope_bursts *bursts) {
    close_from(bursts, 0);
    free(bursts->clocks.items);
    bursts->clocks = (jitscope_perf_descriptors){0};
    bursts->creator_count = 0;
    bursts->closed_at = jitscope_clock_now();
}

static bool has_fast_clock(const struct jitscope_bursts *bursts, const struct jitscope_perf_thread *thread,
                           uint64_t time) {
    return thread->fast_since && thread->fast_since <= time &&
           (thread->fast_since > bursts->closed_at || time < bursts->closed_at);
}

uint64_t jitscope_bursts_period_of(const struct jitscope_bursts *bursts,
                                   const struct jitscope_perf_thread *thread, uint64_t time) {
    bool is_young =
        thread->fast_since <= thread->born && thread->used < YOUTH_IN_PERIODS * slow_period(bursts);
    return is_young && has_fast_clock(bursts, thread, time) ? mean_period(bursts) : slow_period(bursts);
}

void jitscope_bursts_take_birth(const struct jitscope_bursts *bursts, struct jitscope_perf_thread *thread) {
    const struct jitscope_perf_thread *creator = jitscope_perf_threads_find(bursts->threads, thread->creator);
    if (creator && has_fast_clock(bursts, creator, thread->born))
        thread->fast_since = creator->fast_since;
}

static uint64_t recent_time(const struct jitscope_bursts *bursts) {
    return bursts->all_time + bursts->threads->used -
           JITSCOPE_MIN(bursts->threads->used, bursts->used_when_halved);
}

static bool is_worth_speeding_up(const struct jitscope_bursts *bursts) {
    return slow_period(bursts) >= 2 * mean_period(bursts) && bursts->creator_count < MAX_CREATORS &&
           bursts->short_time >= 2 * slow_period(bursts) &&
           bursts->short_time * STARTING_SHARE >= recent_time(bursts);
}

static void speed_up(struct jitscope_bursts *bursts, struct jitscope_perf_thread *creator) {
    size_t first = bursts->clocks.count;
    bursts->creator_count++;
    if (jitscope_perf_events_add_clock(bursts->events, creator->tid, random_period(bursts), &bursts->clocks) <
        0)
        close_from(bursts, first);
    else
        creator->fast_since = jitscope_clock_now();
}

void jitscope_bursts_take_exit(struct jitscope_bursts *bursts, const struct jitscope_perf_thread *thread) {
    if (!thread->creator || thread->used >= SHORT_LIFE_IN_PERIODS * slow_period(bursts))
        return;
    /* The faster clock would miss the very shortest too. */
    bursts->short_time += thread->used >= mean_period(bursts) ? thread->used : 0;
    struct jitscope_perf_thread *creator = jitscope_perf_threads_find(bursts->threads, thread->creator);
    uint64_t now = jitscope_clock_now();
    if (!creator || now < creator->born + LEAST_AGE)
        return;
    /* A child that is handed its creator's clock takes the time since the last tick to its grave. */
    if (++creator->short_children == CHILDREN_BEFORE_ANCHOR)
        creator->anchor = jitscope_perf_events_anchor(creator->tid);
    if (is_worth_speeding_up(bursts) && !has_fast_clock(bursts, creator, now))
        speed_up(bursts, creator);
}

void jitscope_bursts_step(struct jitscope_bursts *bursts) {
    if (bursts->threads->used >= bursts->used_when_halved + HALF_LIFE) {
        bursts->all_time = recent_time(bursts) / 2;
        bursts->short_time /= 2;
        bursts->used_when_halved = bursts->threads->used;
    }
    bool is_full = bursts->creator_count == MAX_CREATORS && bursts->used_when_halved == bursts->threads->used;
    if (bursts->creator_count > 0 && (is_full || bursts->short_time * ENDING_SHARE < recent_time(bursts))) {
        jitscope_bursts_close(bursts);
    } else if (bursts->clocks.count > 0) {
        /* This is for the threads that are started from now on. */
        uint64_t period = random_period(bursts);
        ioctl(bursts->clocks.items[bursts->changes % bursts->clocks.count], PERF_EVENT_IOC_PERIOD, &period);
    }
}
