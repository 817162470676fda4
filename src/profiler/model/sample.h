/* The profiler's model: the types that its other folders pass to each other. It has no code of its own.
 *
 * A sampler sees registers and addresses (trace.h, mapping.h). The unwinder asks what lay at those
 * (code_view.h), and the store keeps the answers (terms.h). A view gets samples, below, whose stacks are
 * sites in functions (location.h).
 *
 * A sample is what one thread was doing, and for how long: it stands for the stretch that ends at its time.
 * Views add up those durations, and never multiply a count by a rate. */
#ifndef JITSCOPE_PROFILER_MODEL_SAMPLE_H
#define JITSCOPE_PROFILER_MODEL_SAMPLE_H

#include <stdbool.h>
#include <stdint.h>

/* The numbers are stored. */
enum jitscope_sample_state {
    JITSCOPE_STATE_USER = 0,     /* running its own code */
    JITSCOPE_STATE_KERNEL = 1,   /* running in the kernel */
    JITSCOPE_STATE_RUNNABLE = 2, /* waiting for a CPU */
    JITSCOPE_STATE_WAITING = 3,  /* for anything else */
};

enum { JITSCOPE_STATE_COUNT = JITSCOPE_STATE_WAITING + 1 };

static inline bool jitscope_state_is_on_cpu(enum jitscope_sample_state state) {
    return state <= JITSCOPE_STATE_KERNEL;
}

/* CPU time as the kernel counts it, in nanoseconds. */
struct jitscope_usage {
    uint64_t user;
    uint64_t system;
};

/* What a sample stands for. All samples of a recording have a duration, or all have events. */
struct jitscope_measure {
    enum jitscope_sample_state state;
    uint64_t duration; /* in nanoseconds */
    uint64_t events;   /* for an imported event that is no clock, such as cache misses */
};

/* What views add up. */
static inline uint64_t jitscope_measure_weight(struct jitscope_measure measure) {
    return measure.duration + measure.events;
}

static inline double jitscope_percent(uint64_t part, uint64_t whole) {
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* A sample as views see it, with its frames named. Numbers are indexes in the recording's tables. */
struct jitscope_sample {
    uint64_t time;
    struct jitscope_measure measure;
    uint32_t thread;
    const uint32_t *sites; /* outermost first */
    uint32_t depth;        /* at least 1 */
    bool cut_short;        /* the stack does not reach the thread's start */

    /* Only the program's view (report/program_view.h) sets these, for the innermost frames that it took off.
     */
    bool had_mark;
    const char *spent_on; /* what they did, such as "JSON.parse"; or NULL */
};

static inline uint64_t jitscope_sample_weight(const struct jitscope_sample *sample) {
    return jitscope_measure_weight(sample->measure);
}

/* The site in which it was taken. */
static inline uint32_t jitscope_sample_leaf(const struct jitscope_sample *sample) {
    return sample->sites[sample->depth - 1];
}

#endif
