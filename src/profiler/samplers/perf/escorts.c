#include "profiler/samplers/perf/escorts.h"

#include "base/must.h"
#include "profiler/arch/arch.h"

enum { SAMPLES_BEFORE_REST = 100 };

void jitscope_escorts_free(struct jitscope_escorts *escorts) {
    jitscope_plan_copies_free(&escorts->snapshotter.copies);
    free(escorts->room);
}

static void start_escorts(struct jitscope_escorts *escorts, struct jitscope_merge *merge,
                          struct jitscope_recorder *recorder) {
    if (!escorts->room)
        escorts->room = jitscope_must_have(malloc(sizeof *escorts->room));
    for (; escorts->lane_count < merge->lanes.count; escorts->lane_count++) {
        struct jitscope_merge_lane *lane = merge->lanes.items[escorts->lane_count];
        lane->escort =
            jitscope_escort_start(&merge->events->attributes, lane->cpu, escorts->snapshotter.copies.plans);
        if (!lane->escort)
            jitscope_recorder_note(recorder,
                                   "The recorder could not start a thread for each CPU, so some stacks "
                                   "lack a VM's frames. Raise `ulimit -u`, or use --sampler timer.");
    }
}

void jitscope_escorts_step(struct jitscope_escorts *escorts, struct jitscope_merge *merge,
                           struct jitscope_recorder *recorder) {
    const struct jitscope_plans *plans = escorts->snapshotter.copies.plans;
    if (!jitscope_plans_were_published(plans))
        return;
    start_escorts(escorts, merge, recorder);
    bool may_rest = !escorts->must_stay_awake && escorts->samples_since_needed >= SAMPLES_BEFORE_REST &&
                    !jitscope_plans_capture_always(plans);
    for (size_t i = 0; i < merge->lanes.count; i++) {
        struct jitscope_merge_lane *lane = merge->lanes.items[i];
        if (lane->escort && may_rest)
            jitscope_escort_let_rest(lane->escort);
        else if (lane->escort)
            jitscope_escort_wake(lane->escort, lane->position);
    }
}

static bool take_snapshot(struct jitscope_escorts *escorts, struct jitscope_trace_event *event) {
    struct jitscope_process_plan *plan = jitscope_plan_copies_find(&escorts->snapshotter.copies, event->pid);
    return !plan || jitscope_clock_now() > event->time + JITSCOPE_ESCORT_TOO_LATE ||
           jitscope_snapshotter_take(&escorts->snapshotter, plan, false, escorts->room, event);
}

static bool may_be_deeper(struct jitscope_escorts *escorts, const struct jitscope_trace_event *event) {
    struct jitscope_vm_moment moment = jitscope_snapshot_moment(&event->sample);
    return event->sample.stack_size == JITSCOPE_STACK_COPY_SIZE &&
           jitscope_plan_copies_find(&escorts->snapshotter.copies, event->pid) &&
           !jitscope_arch_native()->holds_stack_end(&moment.stack);
}

bool jitscope_escorts_complete(struct jitscope_escorts *escorts, const struct jitscope_merge_lane *lane,
                               struct jitscope_trace_event *event) {
    if (!lane->escort)
        return true;
    size_t copied = event->sample.stack_size;
    bool is_in_time = jitscope_escort_has_seen(lane->escort, lane->position)
                          ? jitscope_escort_complete(lane->escort, lane->position, &event->sample)
                          : take_snapshot(escorts, event);
    bool needed_capture = !is_in_time || event->sample.capture.word_count > 0;
    bool was_needed = needed_capture || event->sample.stack_size > copied || may_be_deeper(escorts, event);
    /* Frames that were put aside cannot be read late, so each rest would lose some. */
    escorts->must_stay_awake |=
        needed_capture && !jitscope_plans_capture_always(escorts->snapshotter.copies.plans);
    escorts->samples_since_needed = was_needed ? 0 : escorts->samples_since_needed + 1;
    return is_in_time;
}
