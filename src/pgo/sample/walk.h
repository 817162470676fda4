/* The rows of a function as they are printed: its lines, and then its inlinees. The vtables of a place follow
 * its line or, if it has none, its inlinees. */
#ifndef JITSCOPE_PGO_SAMPLE_WALK_H
#define JITSCOPE_PGO_SAMPLE_WALK_H

#include "pgo/sample/profile.h"

/* Set `function` and zero the rest to start. */
struct jitscope_sample_walk {
    const struct jitscope_sample_function *function;
    size_t next_count, next_inlinee;
    bool is_past_lines;
};

/* An inlinee, a line with its targets, or the vtables of one place. */
struct jitscope_sample_step {
    const struct jitscope_sample_function *inlinee;
    const struct jitscope_sample_count *counts;
    size_t count_count;
};

bool jitscope_sample_walk_next(struct jitscope_sample_walk *walk, struct jitscope_sample_step *step_out);

/* The line with its targets, or the vtables of one place, that start at an index of `counts`. */
static inline struct jitscope_sample_step
jitscope_sample_row_at(const struct jitscope_sample_function *function, size_t start) {
    const struct jitscope_sample_count *counts = function->counts;
    enum jitscope_sample_count_kind rest =
        counts[start].kind == JITSCOPE_SAMPLE_VTABLE ? JITSCOPE_SAMPLE_VTABLE : JITSCOPE_SAMPLE_TARGET;
    size_t end = start + 1;
    while (end < function->count_count && counts[end].kind == rest &&
           !jitscope_sample_place_compare(counts[end].place, counts[start].place))
        end++;
    return (struct jitscope_sample_step){NULL, counts + start, end - start};
}

#endif
