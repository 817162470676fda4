#include "profiler/report/selection.h"

#include <errno.h>

#include "base/must.h"
#include "profiler/report/idle.h"
#include "profiler/report/lookup.h"
#include "profiler/report/places.h"
#include "profiler/store/samples.h"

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

static const struct jitscope_sample *with_duration(const struct jitscope_sample *sample, uint64_t duration,
                                                   struct jitscope_sample_cursor *cursor) {
    cursor->altered = *sample;
    cursor->altered.measure.duration = duration;
    return &cursor->altered;
}

/* Returns the part of the sample that is in the chosen threads and time, or NULL. */
static const struct jitscope_sample *chosen_part(const struct jitscope_selection *selection,
                                                 const struct jitscope_sample *sample,
                                                 struct jitscope_sample_cursor *cursor) {
    const struct jitscope_filter *filter = selection->filter;
    if (selection->threads_chosen && !selection->threads_chosen[sample->thread])
        return NULL;
    if (!filter || !(filter->from || filter->to))
        return sample;
    if (!jitscope_sample_is_stretch(selection->recording, sample))
        return jitscope_selection_covers_time(selection, sample->time) ? sample : NULL;
    /* A stretch may begin before the recording does. That part goes with the start, so that spans add up. */
    uint64_t end = filter->to ? JITSCOPE_MIN(sample->time, filter->to) : sample->time;
    if (sample->time - end >= sample->measure.duration || (filter->from && end <= filter->from))
        return NULL;
    uint64_t duration = sample->measure.duration - (sample->time - end);
    with_duration(sample, filter->from ? JITSCOPE_MIN(duration, end - filter->from) : duration, cursor);
    cursor->altered.time = end;
    return &cursor->altered;
}

static bool is_idle(const struct jitscope_selection *selection, const struct jitscope_sample *sample) {
    return selection->idleness && jitscope_idleness_covers(selection->idleness, sample);
}

/* Returns NULL for a sample that adds none. */
static const struct jitscope_sample *as_variance(const struct jitscope_recording *recording,
                                                 const struct jitscope_sample *sample,
                                                 struct jitscope_sample_cursor *cursor) {
    double count = jitscope_recording_samples(recording, sample->measure.duration);
    double variance = JITSCOPE_MIN(count * count - count, (double)JITSCOPE_MAX_WEIGHT);
    return variance >= 1 && jitscope_sample_is_stretch(recording, sample)
               ? with_duration(sample, (uint64_t)variance, cursor)
               : NULL;
}

static bool has_chosen_name(const struct jitscope_selection *selection,
                            const struct jitscope_sample *sample) {
    for (uint32_t i = 0; selection->sites_chosen && i < sample->depth; i++)
        if (selection->sites_chosen[sample->sites[i]])
            return true;
    return !selection->sites_chosen;
}

static const struct jitscope_sample *as_viewed(const struct jitscope_selection *selection,
                                               const struct jitscope_sample *sample) {
    return selection->program ? jitscope_program_view_charge(selection->program, sample) : sample;
}

const struct jitscope_sample *jitscope_selection_next(const struct jitscope_selection *selection,
                                                      struct jitscope_sample_cursor *cursor) {
    if (!selection->filter && !selection->idleness && !selection->gives_variances && !selection->program)
        return jitscope_recording_next_sample(selection->recording, cursor);
    for (const struct jitscope_sample *sample;
         (sample = jitscope_recording_next_sample(selection->recording, cursor));) {
        sample = chosen_part(selection, sample, cursor);
        if (!sample || is_idle(selection, sample) ||
            !has_chosen_name(selection, sample = as_viewed(selection, sample)))
            continue;
        if (!selection->gives_variances || (sample = as_variance(selection->recording, sample, cursor)))
            return sample;
    }
    return NULL;
}

struct jitscope_selection jitscope_selection_of_variances(const struct jitscope_selection *selection) {
    struct jitscope_selection variances = *selection;
    variances.gives_variances = true;
    return variances;
}

struct jitscope_selection jitscope_selection_of_machine(const struct jitscope_selection *selection) {
    struct jitscope_selection machine = *selection;
    machine.program = NULL;
    return machine;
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
    bool *was_idle = jitscope_must_allocate(selection->recording->threads.count, sizeof *was_idle);
    struct jitscope_sample_cursor cursor = {0};
    for (const struct jitscope_sample *sample;
         (sample = jitscope_recording_next_sample(selection->recording, &cursor));) {
        if (!(sample = chosen_part(selection, sample, &cursor)))
            continue;
        uint64_t weight = jitscope_sample_weight(sample);
        if (is_idle(selection, sample)) {
            selection->idle_weight += weight;
            selection->idle_thread_count += !was_idle[sample->thread];
            was_idle[sample->thread] = true;
            continue;
        }
        selection->whole += weight;
        selection->state_weights[sample->measure.state] += weight;
        selection->weight +=
            selection->sites_chosen && !has_chosen_name(selection, as_viewed(selection, sample)) ? 0 : weight;
    }
    free(was_idle);
}

static void weigh_selection(struct jitscope_selection *selection) {
    const struct jitscope_recording *recording = selection->recording;
    if (selection->filter || selection->idleness) {
        selection->whole = selection->weight = selection->idle_weight = selection->idle_thread_count = 0;
        memset(selection->state_weights, 0, sizeof selection->state_weights);
        weigh(selection);
    } else {
        selection->whole = selection->weight = recording->total_weight;
        memcpy(selection->state_weights, recording->state_weights, sizeof selection->state_weights);
    }
}

/* ---- Choosing ---- */

static int leave_program_view(struct jitscope_selection *selection, uint32_t hidden,
                              struct jitscope_error *error) {
    if (selection->must_keep_view)
        return jitscope_error_set(error, -ENOENT,
                                  "the program's view counts `%.120s` towards its callers; --view machine, "
                                  "with no --fold, shows it",
                                  selection->recording->functions.items[hidden].name);
    jitscope_program_view_destroy(selection->program);
    selection->program = NULL;
    return 0;
}

int jitscope_selection_reveal(struct jitscope_selection *selection, uint32_t function,
                              struct jitscope_error *error) {
    if (!selection->program ||
        jitscope_program_view_shows(selection->program, function) != JITSCOPE_PROGRAM_HIDES)
        return 0;
    int result = leave_program_view(selection, function, error);
    weigh_selection(selection);
    return result;
}

static int reveal_chosen(struct jitscope_selection *selection, struct jitscope_error *error) {
    uint32_t hidden = JITSCOPE_NONE;
    for (uint32_t i = 0; selection->program && i < selection->recording->functions.count; i++) {
        if (!selection->functions_chosen[i])
            continue;
        enum jitscope_program_view_showing showing = jitscope_program_view_shows(selection->program, i);
        if (showing == JITSCOPE_PROGRAM_SHOWS)
            return 0;
        hidden = showing == JITSCOPE_PROGRAM_HIDES ? i : hidden;
    }
    return hidden == JITSCOPE_NONE ? 0 : leave_program_view(selection, hidden, error);
}

static int choose_places(const struct jitscope_recording *recording, const struct jitscope_filter *filter,
                         struct jitscope_error *error, bool *chosen) {
    for (size_t i = 0; i < filter->paths.count; i++)
        if (!jitscope_places_choose_path(recording, filter->paths.items[i], chosen))
            return jitscope_places_fail(error, "file or folder", filter->paths.items[i]);
    for (size_t i = 0; i < filter->packages.count; i++)
        if (!jitscope_places_choose_package(recording, filter->packages.items[i], chosen))
            return jitscope_places_fail(error, "package", filter->packages.items[i]);
    return 0;
}

static int choose_functions(struct jitscope_selection *selection, struct jitscope_error *error) {
    const struct jitscope_recording *recording = selection->recording;
    const struct jitscope_filter *filter = selection->filter;
    bool *chosen = selection->functions_chosen =
        jitscope_must_allocate(recording->functions.count, sizeof(bool));
    bool *placed = jitscope_must_allocate(recording->functions.count, sizeof *placed);
    int result = choose_places(recording, filter, error, placed);
    for (size_t i = 0; result == 0 && i < filter->names.count; i++)
        result = jitscope_lookup_name_part(recording, filter->names.items[i], error, chosen);
    for (size_t i = 0; (filter->paths.count || filter->packages.count) && i < recording->functions.count; i++)
        chosen[i] = placed[i] && (chosen[i] || !filter->names.count);
    free(placed);
    choose_sites(selection);
    return result < 0 ? result : reveal_chosen(selection, error);
}

static bool chooses_functions(const struct jitscope_filter *filter) {
    return filter->names.count || filter->paths.count || filter->packages.count;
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
    return result == 0 && chooses_functions(filter) ? choose_functions(selection, error) : result;
}

int jitscope_selection_make(struct jitscope_recording *recording, const struct jitscope_filter *filter,
                            struct jitscope_error *error, struct jitscope_selection *selection_out) {
    static const struct jitscope_filter none = {0};
    filter = filter ? filter : &none;
    bool chooses = chooses_functions(filter) || filter->threads.count;
    struct jitscope_selection selection = {.recording = recording,
                                           .filter = chooses || filter->from || filter->to ? filter : NULL,
                                           .folding = filter->folding,
                                           .must_keep_view = filter->view == JITSCOPE_VIEW_PROGRAM};
    int result = 0;
    if (filter->view != JITSCOPE_VIEW_MACHINE)
        result = jitscope_program_view_create(recording, &filter->folding, error, &selection.program);
    if (result < 0 || (chooses && (result = choose(&selection, error)) < 0)) {
        jitscope_selection_free(&selection);
        return result;
    }
    if (recording->is_wall && !filter->keeps_idle && !chooses)
        selection.idleness = jitscope_idleness_create(recording);
    weigh_selection(&selection);
    *selection_out = selection;
    return 0;
}

void jitscope_selection_free(struct jitscope_selection *selection) {
    jitscope_program_view_destroy(selection->program);
    jitscope_idleness_destroy(selection->idleness);
    free(selection->sites_chosen);
    free(selection->threads_chosen);
    free(selection->functions_chosen);
}
