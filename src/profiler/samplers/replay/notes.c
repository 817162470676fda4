#include "profiler/samplers/replay/notes.h"

#include "profiler/samplers/replay/event_choice.h"

static void tell_of_samples(const struct jitscope_replay_input *input,
                            const struct jitscope_recording_start *start,
                            struct jitscope_recorder *recorder) {
    const struct jitscope_event_totals *chosen = &input->index.chosen;
    if (start->frequency == 0)
        jitscope_recorder_note(recorder, "The samples count %s, not CPU time.", chosen->name);
    if (chosen->has_unequal_periods)
        jitscope_recorder_note(
            recorder, "The samples had unequal periods, so counts are in units of the mean period, %.0f.",
            start->period);
    if (!chosen->has_callers)
        jitscope_recorder_note(
            recorder, "The samples have no stacks. Record with `-g` or `--call-graph dwarf` to see callers.");
    const struct perf_event_attr *event = jitscope_replay_input_event(input);
    if (event->sample_type & PERF_SAMPLE_BRANCH_STACK && !chosen->has_branches)
        jitscope_recorder_note(recorder, "The branch stacks were not imported: they are empty, or lack some "
                                         "kinds of branch. `perf record -b` records all.");
    if (!(event->sample_type & PERF_SAMPLE_TIME))
        jitscope_recorder_note(recorder, "The samples have no times, so those shown give only their order.");
}

void jitscope_replay_notes_add(const struct jitscope_replay_input *input,
                               const struct jitscope_recording_start *start,
                               struct jitscope_recorder *recorder) {
    if (input->file.is_unfinished)
        jitscope_recorder_note(
            recorder, "The perf.data ends early, as when perf is killed. Its whole records were kept.");
    if (input->file.features.has_hardware_trace)
        jitscope_recorder_note(
            recorder, "The hardware trace was not decoded. `perf inject --itrace` turns it into samples.");
    if (input->index.chosen.samples)
        tell_of_samples(input, start, recorder);
    else
        jitscope_recorder_note(recorder, "The perf.data has no samples. Run `perf record` for longer.");
    char *others = jitscope_replay_index_list_other_events(&input->index);
    if (others)
        jitscope_recorder_note(recorder, "Only %s was imported. --event chooses another: %s.", start->sampler,
                               others);
    free(others);
}
