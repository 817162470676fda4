#include "pgo/sample/walk.h"

static bool is_in_a_line(const struct jitscope_sample_function *function, size_t index) {
    const struct jitscope_sample_count *counts = function->counts;
    return counts[index].kind == JITSCOPE_SAMPLE_LINE ||
           (index && !jitscope_sample_place_compare(counts[index - 1].place, counts[index].place));
}

/* Goes on to the next row of counts for this part of the walk. */
static bool find_row(struct jitscope_sample_walk *walk, struct jitscope_sample_step *row_out) {
    for (; walk->next_count < walk->function->count_count; walk->next_count += row_out->count_count) {
        *row_out = jitscope_sample_row_at(walk->function, walk->next_count);
        if (is_in_a_line(walk->function, walk->next_count) != walk->is_past_lines)
            return true;
    }
    return false;
}

bool jitscope_sample_walk_next(struct jitscope_sample_walk *walk, struct jitscope_sample_step *step_out) {
    bool has_row = find_row(walk, step_out);
    if (!has_row && !walk->is_past_lines) {
        walk->is_past_lines = true;
        walk->next_count = 0;
        has_row = find_row(walk, step_out);
    }
    if (walk->is_past_lines && walk->next_inlinee < walk->function->inlinee_count) {
        const struct jitscope_sample_function *inlinee = &walk->function->inlinees[walk->next_inlinee];
        if (!has_row || jitscope_sample_place_compare(inlinee->place, step_out->counts->place) <= 0) {
            *step_out = (struct jitscope_sample_step){.inlinee = inlinee};
            walk->next_inlinee++;
            return true;
        }
    }
    if (has_row)
        walk->next_count += step_out->count_count;
    return has_row;
}
