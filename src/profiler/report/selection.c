#include "profiler/report/selection.h"

#include "base/must.h"
#include "profiler/report/lookup.h"

const struct jitscope_function *jitscope_function_at(const struct jitscope_recording *recording,
                                                     uint32_t function) {
    static const struct jitscope_function cut_short = {.name = JITSCOPE_CUT_SHORT_NAME,
                                                       .module = "",
                                                       .file = "",
                                                       .kind = JITSCOPE_FUNCTION_UNNAMED,
                                                       .linkage_name = ""};
    return function < recording->functions.count ? &recording->functions.items[function] : &cut_short;
}

bool jitscope_selection_covers_time(const struct jitscope_selection *selection, uint64_t time) {
    const struct jitscope_filter *filter = selection->filter;
    return !filter || (time >= filter->from && (!filter->to || time < filter->to));
}

static bool in_threads_and_time(const struct jitscope_selection *selection,
                                const struct jitscope_sample *sample) {
    return jitscope_selection_covers_time(selection, sample->time) &&
           (!selection->threads_chosen || selection->threads_chosen[sample->thread]);
}

static bool has_chosen_name(const struct jitscope_selection *selection,
                            const struct jitscope_sample *sample) {
    for (uint32_t i = 0; selection->sites_chosen && i < sample->depth; i++)
        if (selection->sites_chosen[sample->sites[i]])
            return true;
    return !selection->sites_chosen;
}

const struct jitscope_sample *jitscope_selection_next(const struct jitscope_selection *selection,
                                                      struct jitscope_sample_cursor *cursor) {
    const struct jitscope_sample *sample;
    do
        sample = jitscope_recording_next_sample(selection->recording, cursor);
    while (sample && selection->filter &&
           !(in_threads_and_time(selection, sample) && has_chosen_name(selection, sample)));
    return sample;
}

static void choose_sites(struct jitscope_selection *selection) {
    const struct jitscope_recording *recording = selection->recording;
    selection->sites_chosen = jitscope_must_allocate(recording->sites.count, sizeof(bool));
    for (size_t i = 0; i < recording->sites.count; i++) {
        const struct jitscope_site *site = &recording->sites.items[i];
        for (uint32_t level = 0; level < site->frame_count; level++)
            selection->sites_chosen[i] |=
                selection->functions_chosen[recording->frames.items[site->first_frame + level].function];
    }
}

static void weigh(struct jitscope_selection *selection) {
    struct jitscope_sample_cursor cursor = {0};
    for (const struct jitscope_sample *sample;
         (sample = jitscope_recording_next_sample(selection->recording, &cursor));) {
        if (!in_threads_and_time(selection, sample))
            continue;
        selection->whole += jitscope_sample_weight(sample);
        selection->weight += has_chosen_name(selection, sample) ? jitscope_sample_weight(sample) : 0;
    }
}

static int choose(struct jitscope_selection *selection, struct jitscope_error *error) {
    const struct jitscope_recording *recording = selection->recording;
    const struct jitscope_filter *filter = selection->filter;
    int result = 0;
    if (filter->threads.count)
        selection->threads_chosen = jitscope_must_allocate(recording->threads.count, sizeof(bool));
    for (size_t i = 0; result == 0 && i < filter->threads.count; i++)
        result =
            jitscope_lookup_threads(recording, filter->threads.items[i], error, selection->threads_chosen);
    if (filter->names.count)
        selection->functions_chosen = jitscope_must_allocate(recording->functions.count, sizeof(bool));
    for (size_t i = 0; result == 0 && i < filter->names.count; i++)
        result =
            jitscope_lookup_name_part(recording, filter->names.items[i], error, selection->functions_chosen);
    return result;
}

int jitscope_selection_make(const struct jitscope_recording *recording, const struct jitscope_filter *filter,
                            struct jitscope_error *error, struct jitscope_selection *selection_out) {
    bool filters = filter && (filter->names.count || filter->threads.count || filter->from || filter->to);
    struct jitscope_selection selection = {.recording = recording, .filter = filters ? filter : NULL};
    int result = filters ? choose(&selection, error) : 0;
    if (result < 0) {
        jitscope_selection_free(&selection);
        return result;
    }
    if (selection.functions_chosen)
        choose_sites(&selection);
    if (filters)
        weigh(&selection);
    else
        selection.whole = selection.weight = recording->total_weight;
    *selection_out = selection;
    return 0;
}

void jitscope_selection_free(struct jitscope_selection *selection) {
    free(selection->sites_chosen);
    free(selection->threads_chosen);
    free(selection->functions_chosen);
}
