#include "profiler/report/program_view.h"

#include "profiler/report/linked.h"
#include "profiler/report/ownership.h"
#include "profiler/report/places.h"
#include "profiler/store/texts.h"

#define SUMS_MODULE "[runtime]"

struct own_part {
    uint32_t site;     /* one with only the program's frames, or JITSCOPE_NONE */
    uint32_t end : 31; /* the level after the last of those, in the whole site */
    bool is_mark : 1;
};

struct jitscope_program_view {
    struct jitscope_recording *recording;
    uint8_t *ownerships;
    const char **groups; /* for each function, what it is folded with; or NULL */
    struct jitscope_errands *errands;
    struct jitscope_survey survey;
    struct own_part *own_parts; /* for each site that samples have */
    uint32_t first_sum;         /* the site of the first activity */

    struct jitscope_sample charged;
    uint32_t stack[JITSCOPE_MAX_STACK_DEPTH];
};

/* ---- The view's own functions and sites ---- */

static void add_sum(struct jitscope_recording *recording, enum jitscope_activity activity) {
    const char *none = jitscope_recording_text(recording, "");
    uint32_t function = (uint32_t)recording->functions.count, frame = (uint32_t)recording->frames.count;
    char *name = jitscope_must_format("[%s]", jitscope_activity_name(activity));
    JITSCOPE_MUST_APPEND(&recording->functions,
                         (struct jitscope_function){.name = jitscope_recording_take_text(recording, name),
                                                    .module = jitscope_recording_text(recording, SUMS_MODULE),
                                                    .file = none,
                                                    .kind = JITSCOPE_FUNCTION_RUNTIME,
                                                    .linkage_name = none});
    JITSCOPE_MUST_APPEND(&recording->frames, (struct jitscope_frame){.file = none, .function = function});
    JITSCOPE_MUST_APPEND(&recording->sites, (struct jitscope_site){JITSCOPE_NONE, function, frame, 1});
}

static bool is_own(const struct jitscope_program_view *program, uint32_t function) {
    return jitscope_ownership_is_programs(program->ownerships[function]) &&
           !(program->groups && program->groups[function]);
}

/* A JIT inlines the standard library into the program, and the program's callbacks into that. */
static struct own_part own_part_of(struct jitscope_program_view *program, uint32_t index) {
    struct jitscope_recording *recording = program->recording;
    struct jitscope_site site = recording->sites.items[index], part = site;
    bool is_mark = recording->functions.items[jitscope_site_leaf(recording, index)->function].is_mark;
    uint32_t end = 0;
    part.frame_count = 0;
    for (uint32_t level = 0; level < site.frame_count; level++) {
        if (is_own(program, recording->frames.items[site.first_frame + level].function)) {
            part.frame_count++;
            end = level + 1;
        }
    }
    if (!part.frame_count || part.frame_count == site.frame_count)
        return (struct own_part){part.frame_count ? index : JITSCOPE_NONE, end, is_mark};
    part.first_frame = (uint32_t)recording->frames.count;
    for (uint32_t frame = site.first_frame; frame < site.first_frame + end; frame++)
        if (is_own(program, recording->frames.items[frame].function))
            JITSCOPE_MUST_APPEND(&recording->frames, recording->frames.items[frame]);
    JITSCOPE_MUST_APPEND(&recording->sites, part);
    return (struct own_part){(uint32_t)recording->sites.count - 1, end, is_mark};
}

static void find_own_parts(struct jitscope_program_view *program) {
    uint32_t count = program->first_sum;
    program->own_parts = jitscope_must_allocate(count, sizeof *program->own_parts);
    for (uint32_t site = 0; site < count; site++)
        program->own_parts[site] = own_part_of(program, site);
}

/* ---- Folding ---- */

static int fold(struct jitscope_program_view *program, const struct jitscope_folding *folding,
                struct jitscope_error *error) {
    struct jitscope_recording *recording = program->recording;
    size_t count = recording->functions.count;
    program->groups = jitscope_must_allocate(count, sizeof *program->groups);
    if (folding->dependencies)
        jitscope_places_find_dependencies(recording, program->groups);
    for (size_t i = 0; i < count; i++)
        program->groups[i] =
            jitscope_ownership_is_programs(program->ownerships[i]) ? program->groups[i] : NULL;
    for (size_t i = 0; i < folding->places.count; i++) {
        const char *place = jitscope_recording_text(recording, folding->places.items[i]);
        bool *chosen = jitscope_must_allocate(count, sizeof *chosen);
        bool found = jitscope_places_choose_package(recording, place, chosen) ||
                     jitscope_places_choose_path(recording, place, chosen);
        for (size_t function = 0; function < count; function++)
            program->groups[function] = chosen[function] ? place : program->groups[function];
        free(chosen);
        if (!found)
            return jitscope_places_fail(error, "package, file or folder", place);
    }
    return 0;
}

/* ---- The whole ---- */

int jitscope_program_view_create(struct jitscope_recording *recording, const struct jitscope_folding *folding,
                                 struct jitscope_error *error, struct jitscope_program_view **program_out) {
    bool folds = folding->dependencies || folding->places.count;
    if (!folds && !jitscope_ownership_may_have_runtime(recording)) {
        *program_out = NULL;
        return 0;
    }
    struct jitscope_program_view *program = jitscope_must_allocate(1, sizeof *program);
    program->recording = recording;
    program->first_sum = (uint32_t)recording->sites.count;
    for (enum jitscope_activity activity = 0; activity < JITSCOPE_ACTIVITY_COUNT; activity++)
        add_sum(recording, activity);
    program->ownerships = jitscope_ownership_find(recording);
    jitscope_linked_disown(recording, program->ownerships);
    int result = folds ? fold(program, folding, error) : 0;
    program->errands = jitscope_errands_create(recording, program->groups);
    program->survey = jitscope_ownership_survey(recording, program->errands, program->ownerships);
    if (result < 0 || !(program->survey.has_runtime || folds)) {
        jitscope_program_view_destroy(program);
        *program_out = NULL;
        return result;
    }
    if (folding->places.count)
        memset(program->survey.threads, true, recording->threads.count);
    find_own_parts(program);
    *program_out = program;
    return 0;
}

void jitscope_program_view_destroy(struct jitscope_program_view *program) {
    if (!program)
        return;
    jitscope_errands_destroy(program->errands);
    free(program->ownerships);
    free(program->groups);
    free(program->survey.threads);
    free(program->own_parts);
    free(program);
}

enum jitscope_program_view_showing jitscope_program_view_shows(const struct jitscope_program_view *program,
                                                               uint32_t function) {
    if (program->ownerships[function] == JITSCOPE_OWNED_UNSAMPLED)
        return JITSCOPE_PROGRAM_LACKS;
    return is_own(program, function) ? JITSCOPE_PROGRAM_SHOWS : JITSCOPE_PROGRAM_HIDES;
}

static const struct jitscope_sample *charge_to_runtime(struct jitscope_program_view *program,
                                                       const struct jitscope_sample *sample) {
    enum jitscope_activity activity = jitscope_errands_activity(program->errands, sample);
    if (activity == JITSCOPE_ACTIVITY_OTHER && sample->cut_short && program->survey.loses_callers)
        return sample;
    program->stack[0] = program->first_sum + activity;
    program->charged.depth = 1;
    program->charged.cut_short = false;
    if (activity == JITSCOPE_ACTIVITY_OTHER)
        program->charged.spent_on = jitscope_errands_name_other(program->errands, sample);
    return &program->charged;
}

const struct jitscope_sample *jitscope_program_view_charge(struct jitscope_program_view *program,
                                                           const struct jitscope_sample *sample) {
    if (!program->survey.threads[sample->thread])
        return sample;
    struct jitscope_sample *charged = &program->charged;
    uint32_t depth = 0, last = 0;
    for (uint32_t i = 0; i < sample->depth; i++) {
        uint32_t site = program->own_parts[sample->sites[i]].site;
        if (site != JITSCOPE_NONE) {
            program->stack[depth++] = site;
            last = i;
        }
    }
    *charged = *sample;
    charged->sites = program->stack;
    charged->depth = depth;
    charged->had_mark = program->own_parts[jitscope_sample_leaf(sample)].is_mark;
    if (!depth)
        return charge_to_runtime(program, sample);
    if (last + 1 < sample->depth || program->stack[depth - 1] != sample->sites[last])
        charged->spent_on = jitscope_errands_name(program->errands, sample, last,
                                                  program->own_parts[sample->sites[last]].end);
    return charged;
}
