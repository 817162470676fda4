#include "profiler/report/comparison.h"

#include <math.h>

#include "base/must.h"

/* Without any, it has no long samples, and a pass is saved. */
static bool has_marks(const struct jitscope_recording *recording) {
    for (size_t i = 0; i < recording->functions.count; i++)
        if (recording->functions.items[i].is_mark)
            return true;
    return recording->is_wall;
}

static void add_to_doubt(struct jitscope_comparison *comparison, enum jitscope_side side,
                         const struct jitscope_pair *pair) {
    while (pair->doubt >= comparison->doubts.count)
        JITSCOPE_MUST_APPEND(&comparison->doubts, (struct jitscope_unsure_group){0});
    struct jitscope_unsure_group *doubt = &comparison->doubts.items[pair->doubt];
    char *own = jitscope_unnamed_stem_of(pair->function->name);
    char *theirs =
        jitscope_unnamed_stem_of((doubt->sum.function ? doubt->sum.function : pair->function)->name);
    doubt->has_several_names |= strcmp(own, theirs) != 0;
    free(own);
    free(theirs);
    if (doubt->counts[side]++ == 0)
        doubt->sum.function = pair->function;
    doubt->sum.self.weights[side] += pair->self.weights[side];
    doubt->sum.self.added_variance += pair->self.added_variance;
}

/* Namesakes may call each other, so their totals do not add up. */
static void total_doubts(struct jitscope_comparison *comparison, enum jitscope_side side,
                         const struct jitscope_selection *selection, const struct jitscope_match *matches) {
    uint64_t *counted = jitscope_must_allocate(comparison->doubts.count, sizeof *counted), number = 0;
    struct jitscope_sample_cursor cursor = {0};
    for (const struct jitscope_sample *sample; (sample = jitscope_selection_next(selection, &cursor));) {
        number++;
        for (uint32_t i = 0; i < sample->depth; i++) {
            struct jitscope_frames frames = jitscope_frames_at(selection->recording, sample->sites[i]);
            for (uint32_t level = 0; level < frames.count; level++) {
                uint32_t doubt = matches[frames.items[level].function].doubt;
                if (doubt == JITSCOPE_NONE || counted[doubt] == number)
                    continue;
                counted[doubt] = number;
                struct jitscope_paired_weights *total = &comparison->doubts.items[doubt].sum.total;
                *(selection->gives_variances ? &total->added_variance : &total->weights[side]) +=
                    jitscope_sample_weight(sample);
            }
        }
    }
    free(counted);
}

/* The pair of an old function is its own index; a new function that matches joins it. */
static void add_side(struct jitscope_comparison *comparison, enum jitscope_side side,
                     const struct jitscope_row *rows, const struct jitscope_match *matches) {
    const struct jitscope_selection *selection = comparison->selections[side];
    struct jitscope_selection of_variances = jitscope_selection_of_variances(selection);
    struct jitscope_row *variances =
        has_marks(selection->recording) ? jitscope_tally_every_function(&of_variances) : NULL;
    for (uint32_t i = 0; i < selection->recording->functions.count; i++) {
        uint32_t *index = &comparison->pair_of[side][i];
        *index = side == JITSCOPE_NEW ? matches[i].partner : JITSCOPE_NONE;
        if (*index == JITSCOPE_NONE) {
            *index = (uint32_t)comparison->pairs.count;
            JITSCOPE_MUST_APPEND(&comparison->pairs,
                                 (struct jitscope_pair){.is_unsure = matches[i].doubt != JITSCOPE_NONE,
                                                        .doubt = matches[i].doubt});
        }
        struct jitscope_pair *pair = &comparison->pairs.items[*index];
        pair->function = &selection->recording->functions.items[i];
        pair->self.weights[side] = rows[i].self;
        pair->total.weights[side] = rows[i].total;
        pair->self.added_variance += variances ? variances[i].self : 0;
        pair->total.added_variance += variances ? variances[i].total : 0;
        if (pair->is_unsure)
            add_to_doubt(comparison, side, pair);
    }
    if (comparison->doubts.count)
        total_doubts(comparison, side, selection, matches);
    if (comparison->doubts.count && variances)
        total_doubts(comparison, side, &of_variances, matches);
    free(variances);
}

struct jitscope_comparison jitscope_comparison_make(const struct jitscope_selection *old,
                                                    const struct jitscope_selection *new, bool by_share) {
    struct jitscope_comparison comparison = {.selections = {old, new}, .by_share = by_share};
    struct jitscope_row *rows[JITSCOPE_SIDES];
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++) {
        const struct jitscope_selection *selection = comparison.selections[side];
        size_t count = selection->recording->functions.count;
        comparison.pair_of[side] = jitscope_must_allocate(count, sizeof(uint32_t));
        rows[side] = jitscope_tally_every_function(selection);
        double frequency = selection->recording->frequency > 0 ? selection->recording->frequency : 1;
        comparison.samples_per_unit[side] =
            by_share
                ? jitscope_recording_samples(selection->recording, JITSCOPE_MAX(selection->whole, 1)) / 100
                : frequency;
    }
    struct jitscope_match *matches[JITSCOPE_SIDES];
    jitscope_match(comparison.selections, rows, matches);
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++) {
        add_side(&comparison, side, rows[side], matches[side]);
        free(matches[side]);
        free(rows[side]);
    }
    return comparison;
}

void jitscope_comparison_free(struct jitscope_comparison *comparison) {
    free(comparison->pairs.items);
    free(comparison->doubts.items);
    free(comparison->pair_of[JITSCOPE_OLD]);
    free(comparison->pair_of[JITSCOPE_NEW]);
}

static double samples_of(const struct jitscope_comparison *comparison, enum jitscope_side side,
                         uint64_t weight) {
    return jitscope_recording_samples(comparison->selections[side]->recording, weight);
}

double jitscope_comparison_amount(const struct jitscope_comparison *comparison, enum jitscope_side side,
                                  uint64_t weight) {
    return comparison->by_share ? samples_of(comparison, side, weight) / comparison->samples_per_unit[side]
                                : jitscope_recording_seconds(comparison->selections[side]->recording, weight);
}

double jitscope_comparison_dispersion(const struct jitscope_comparison *comparison,
                                      const struct jitscope_paired_weights *paired) {
    double count = samples_of(comparison, JITSCOPE_OLD, paired->weights[JITSCOPE_OLD]) +
                   samples_of(comparison, JITSCOPE_NEW, paired->weights[JITSCOPE_NEW]);
    return count > 0 ? 1 + (double)paired->added_variance / count : 1;
}

/* If nothing changed, each of the function's samples falls in the new recording with a chance that depends
 * only on how densely the two were sampled, so their number there is binomial. A long wait falls there or not
 * as a whole, which widens the spread. page/diff.js makes the same test. */
struct jitscope_change jitscope_comparison_change(const struct jitscope_comparison *comparison,
                                                  const struct jitscope_paired_weights *paired) {
    const uint64_t *samples = paired->weights;
    const double *density = comparison->samples_per_unit;
    double chance = density[JITSCOPE_NEW] / (density[JITSCOPE_OLD] + density[JITSCOPE_NEW]);
    double new = samples_of(comparison, JITSCOPE_NEW, samples[JITSCOPE_NEW]);
    double count = samples_of(comparison, JITSCOPE_OLD, samples[JITSCOPE_OLD]) + new;
    double deviation =
        sqrt(jitscope_comparison_dispersion(comparison, paired) * count * chance * (1 - chance));
    double continuity_correction = 0.5;
    double excess = fabs(new - count *chance) - continuity_correction;
    return (struct jitscope_change){
        jitscope_comparison_amount(comparison, JITSCOPE_NEW, samples[JITSCOPE_NEW]) -
            jitscope_comparison_amount(comparison, JITSCOPE_OLD, samples[JITSCOPE_OLD]),
        excess <= JITSCOPE_NOISE_DEVIATIONS * deviation,
    };
}
