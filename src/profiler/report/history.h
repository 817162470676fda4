/* Each function's compilations in order, and the samples in each. */
#ifndef JITSCOPE_PROFILER_REPORT_HISTORY_H
#define JITSCOPE_PROFILER_REPORT_HISTORY_H

#include "profiler/report/selection.h"

/* A function is said to be recompiled over and over once its repeats (below) reach this. */
enum { JITSCOPE_RECOMPILED_OFTEN = 3 };

struct jitscope_compiled_body {
    const struct jitscope_compilation *compilation;
    uint64_t self;    /* samples in the function's own code */
    uint64_t samples; /* those, and the ones in the calls that it inlined */
};

/* Users number a function's bodies from 1, in the order of this list. */
struct jitscope_bodies {
    const struct jitscope_compiled_body *items;
    size_t count;
};

struct jitscope_tier {
    const char *name; /* "" if the JIT named none */
    uint32_t compilations;
    uint64_t code_size;
    uint64_t self;
};

typedef JITSCOPE_ARRAY(struct jitscope_tier) jitscope_tiers;

struct jitscope_history {
    struct jitscope_compiled_body *bodies; /* by function, then by time */
    uint32_t *starts;                      /* each function's first body, and one more at the end */
    uint64_t *inlined_self;                /* each function's self samples in other functions' code */
};

struct jitscope_history jitscope_history_make(const struct jitscope_selection *selection);
void jitscope_history_free(struct jitscope_history *history);

static inline struct jitscope_bodies jitscope_history_of(const struct jitscope_history *history,
                                                         uint32_t function) {
    return (struct jitscope_bodies){history->bodies + history->starts[function],
                                    history->starts[function + 1] - history->starts[function]};
}

uint64_t jitscope_bodies_code_size(struct jitscope_bodies bodies);

/* How many of them a JIT compiled: all, or none if they come from a binary. */
size_t jitscope_bodies_compiled(struct jitscope_bodies bodies);

/* The most that one process, or one isolate where it has those, compiled at one tier. A runtime's own code
 * and the versions for on-stack replacement do not count. */
uint32_t jitscope_bodies_repeats(struct jitscope_bodies bodies);

/* The tiers in order of first use. Free `items`. */
jitscope_tiers jitscope_bodies_tiers(struct jitscope_bodies bodies);

#endif
