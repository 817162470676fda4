#include "profiler/report/timeline.h"

#include "base/must.h"

static int compare_times(const void *left, const void *right) {
    return JITSCOPE_COMPARE(((const struct jitscope_timed_sample *)left)->time,
                            ((const struct jitscope_timed_sample *)right)->time);
}

struct jitscope_timeline jitscope_timeline_make(const struct jitscope_selection *selection) {
    struct jitscope_timeline timeline = {0};
    struct jitscope_sample_cursor cursor = {0};
    bool is_sorted = true;
    uint64_t previous_time = 0;
    for (const struct jitscope_sample *sample; (sample = jitscope_selection_next(selection, &cursor));) {
        uint32_t node = jitscope_stack_tree_add_sample(&timeline.stacks, sample);
        JITSCOPE_MUST_APPEND(
            &timeline.samples,
            (struct jitscope_timed_sample){sample->time, jitscope_sample_weight(sample), sample->spent_on,
                                           sample->thread, sample->measure.state,
                                           jitscope_sample_is_stretch(selection->recording, sample), node});
        is_sorted &= sample->time >= previous_time;
        previous_time = sample->time;
    }
    jitscope_stack_tree_finish(&timeline.stacks);
    for (size_t i = 0; i < timeline.samples.count; i++)
        timeline.samples.items[i].node = timeline.stacks.final_numbers[timeline.samples.items[i].node];
    if (!is_sorted)
        JITSCOPE_ARRAY_SORT(&timeline.samples, compare_times);
    return timeline;
}

void jitscope_timeline_free(struct jitscope_timeline *timeline) {
    jitscope_stack_tree_free(&timeline->stacks);
    free(timeline->samples.items);
}
