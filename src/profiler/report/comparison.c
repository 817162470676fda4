#include "profiler/report/comparison.h"

#include <math.h>

#include "base/must.h"
#include "base/text.h"

/* Between two builds, a function's line moves and its folder changes. So ever looser keys are tried, and each
 * pairs only the functions that it tells apart from all others in their own recordings. */
enum key_kind {
    KEY_EXACT,
    KEY_FILE_AND_COLUMN,
    KEY_FILE_AND_LINE,
    KEY_FILE,
    KEY_MODULE,
    KEY_NAME,
    KEY_KINDS
};

static uint32_t key_of(struct jitscope_strings *keys, struct jitscope_buffer *scratch,
                       const struct jitscope_function *function, enum key_kind kind) {
    jitscope_buffer_clear(scratch);
    jitscope_buffer_string(scratch, function->name);
    if (kind == KEY_EXACT) {
        jitscope_buffer_string(scratch, function->module);
        jitscope_buffer_string(scratch, function->file);
    } else if (kind != KEY_NAME) {
        jitscope_buffer_string(
            scratch, jitscope_text_base_name(kind == KEY_MODULE ? function->module : function->file));
    }
    if (kind <= KEY_FILE_AND_LINE)
        jitscope_buffer_u32(scratch, function->line);
    if (kind <= KEY_FILE_AND_COLUMN)
        jitscope_buffer_u32(scratch, function->column);
    uint32_t key = scratch->failed ? 0 : jitscope_strings_add(keys, scratch->data, scratch->size);
    if (!key)
        jitscope_must_give_up();
    return key;
}

struct holders {
    uint32_t count[JITSCOPE_SIDES];
    uint32_t function[JITSCOPE_SIDES];
};

/* The pair of an old function is its own index; a new function that matches joins it. */
static void match_by(struct jitscope_comparison *comparison, enum key_kind kind, bool *old_is_taken) {
    struct jitscope_strings keys = {0};
    struct jitscope_buffer scratch = {0};
    JITSCOPE_ARRAY(struct holders) holders = {0};
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++) {
        const struct jitscope_recording *recording = comparison->selections[side]->recording;
        for (uint32_t i = 0; i < recording->functions.count; i++) {
            uint32_t key = key_of(&keys, &scratch, &recording->functions.items[i], kind) - 1;
            if (key >= holders.count)
                JITSCOPE_MUST_APPEND(&holders, (struct holders){0});
            holders.items[key].count[side]++;
            holders.items[key].function[side] = i;
        }
    }
    for (size_t i = 0; i < holders.count; i++) {
        const struct holders *it = &holders.items[i];
        if (it->count[JITSCOPE_OLD] != 1 || it->count[JITSCOPE_NEW] != 1)
            continue;
        uint32_t old = it->function[JITSCOPE_OLD],
                 *pair = &comparison->pair_of[JITSCOPE_NEW][it->function[JITSCOPE_NEW]];
        if (*pair == JITSCOPE_NONE && !old_is_taken[old]) {
            *pair = old;
            old_is_taken[old] = true;
        }
    }
    free(holders.items);
    jitscope_buffer_free(&scratch);
    jitscope_strings_free(&keys);
}

/* Without any, it has no long samples, and a pass is saved. */
static bool has_marks(const struct jitscope_recording *recording) {
    for (size_t i = 0; i < recording->functions.count; i++)
        if (recording->functions.items[i].is_mark)
            return true;
    return recording->is_wall;
}

static void add_side(struct jitscope_comparison *comparison, enum jitscope_side side) {
    const struct jitscope_selection *selection = comparison->selections[side];
    struct jitscope_selection of_variances = jitscope_selection_of_variances(selection);
    struct jitscope_row *rows = jitscope_tally_every_function(selection);
    struct jitscope_row *variances =
        has_marks(selection->recording) ? jitscope_tally_every_function(&of_variances) : NULL;
    for (uint32_t i = 0; i < selection->recording->functions.count; i++) {
        uint32_t *index = &comparison->pair_of[side][i];
        if (*index == JITSCOPE_NONE) {
            *index = (uint32_t)comparison->pairs.count;
            JITSCOPE_MUST_APPEND(&comparison->pairs, (struct jitscope_pair){0});
        }
        struct jitscope_pair *pair = &comparison->pairs.items[*index];
        pair->function = &selection->recording->functions.items[i];
        pair->self.weights[side] = rows[i].self;
        pair->total.weights[side] = rows[i].total;
        pair->self.added_variance += variances ? variances[i].self : 0;
        pair->total.added_variance += variances ? variances[i].total : 0;
    }
    free(variances);
    free(rows);
}

struct jitscope_comparison jitscope_comparison_make(const struct jitscope_selection *old,
                                                    const struct jitscope_selection *new, bool by_share) {
    struct jitscope_comparison comparison = {.selections = {old, new}, .by_share = by_share};
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++) {
        const struct jitscope_selection *selection = comparison.selections[side];
        size_t count = selection->recording->functions.count;
        comparison.pair_of[side] = jitscope_must_allocate(count, sizeof(uint32_t));
        for (size_t i = 0; i < count; i++)
            comparison.pair_of[side][i] = JITSCOPE_NONE;
        double frequency = selection->recording->frequency > 0 ? selection->recording->frequency : 1;
        comparison.samples_per_unit[side] =
            by_share
                ? jitscope_recording_samples(selection->recording, JITSCOPE_MAX(selection->whole, 1)) / 100
                : frequency;
    }
    bool *old_is_taken = jitscope_must_allocate(old->recording->functions.count, sizeof *old_is_taken);
    for (enum key_kind kind = 0; kind < KEY_KINDS; kind++)
        match_by(&comparison, kind, old_is_taken);
    free(old_is_taken);
    add_side(&comparison, JITSCOPE_OLD);
    add_side(&comparison, JITSCOPE_NEW);
    return comparison;
}

void jitscope_comparison_free(struct jitscope_comparison *comparison) {
    free(comparison->pairs.items);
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
