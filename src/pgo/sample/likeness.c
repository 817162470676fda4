#include "pgo/sample/likeness.h"

#include <math.h>

#include "base/must.h"
#include "pgo/sample/summary.h"

enum { BASE = JITSCOPE_SAMPLE_BASE, TEST = JITSCOPE_SAMPLE_TEST, SIDES = JITSCOPE_SAMPLE_SIDES };

/* Rounding must not make a similarity of 0 negative, or one of 1 greater. */
static const double rounding_error = 0.000005;

struct comparer {
    struct jitscope_sample_comparison result;
    uint64_t hot_thresholds[SIDES];
    struct jitscope_sample_likeness function; /* that is being compared */
    double distance;                          /* between the shares of its lines, from 0 to 2 */
};

/* One of the two may be NULL. */
struct function_pair {
    const struct jitscope_sample_function *sides[SIDES];
};

static void add(uint64_t *sum, uint64_t samples) {
    *sum = jitscope_saturating_add(*sum, samples);
}

static void tally(struct jitscope_sample_tally *tally, bool in_base, bool in_test, uint64_t count) {
    tally->each[BASE] += in_base ? count : 0;
    tally->each[TEST] += in_test ? count : 0;
    tally->both += in_base && in_test ? count : 0;
}

static double distance(const uint64_t parts[SIDES], const uint64_t wholes[SIDES]) {
    return fabs(jitscope_sample_share(parts[BASE], wholes[BASE]) -
                jitscope_sample_share(parts[TEST], wholes[TEST]));
}

/* `hot_lines` of them, if the samples are hot. */
static void add_lines(struct comparer *comparer, const uint64_t samples[SIDES], uint64_t hot_lines) {
    add(&comparer->function.lesser, JITSCOPE_MIN(samples[BASE], samples[TEST]));
    add(&comparer->function.greater, JITSCOPE_MAX(samples[BASE], samples[TEST]));
    comparer->distance += distance(samples, comparer->function.samples);
    tally(&comparer->result.hot_lines, samples[BASE] >= comparer->hot_thresholds[BASE],
          samples[TEST] >= comparer->hot_thresholds[TEST], hot_lines);
}

static void add_unique(struct comparer *comparer, int side, uint64_t count, uint64_t hot_lines) {
    uint64_t samples[SIDES] = {0};
    samples[side] = count;
    add(&comparer->function.unique[side], count);
    add_lines(comparer, samples, hot_lines);
}

static const struct jitscope_sample_count *line_from(const struct jitscope_sample_function *function,
                                                     size_t *at) {
    while (*at < function->count_count && function->counts[*at].kind != JITSCOPE_SAMPLE_LINE)
        ++*at;
    return *at < function->count_count ? &function->counts[*at] : NULL;
}

static void compare_lines(struct comparer *comparer, struct function_pair pair) {
    for (size_t at[SIDES] = {0};;) {
        const struct jitscope_sample_count *base = line_from(pair.sides[BASE], &at[BASE]);
        const struct jitscope_sample_count *test = line_from(pair.sides[TEST], &at[TEST]);
        if (!base && !test)
            return;
        int order = !base ? 1 : !test ? -1 : jitscope_sample_place_compare(base->place, test->place);
        if (order == 0)
            add_lines(comparer, (uint64_t[]){base->samples, test->samples}, 1);
        else
            add_unique(comparer, order < 0 ? BASE : TEST, (order < 0 ? base : test)->samples, 1);
        at[BASE] += order <= 0;
        at[TEST] += order >= 0;
    }
}

static bool next_inlinees(struct function_pair outer, size_t at[SIDES], struct function_pair *inner_out) {
    const struct jitscope_sample_function *next[SIDES];
    for (int side = 0; side < SIDES; side++)
        next[side] =
            at[side] < outer.sides[side]->inlinee_count ? &outer.sides[side]->inlinees[at[side]] : NULL;
    int order = !next[BASE] ? 1 : !next[TEST] ? -1 : jitscope_sample_function_compare(next[BASE], next[TEST]);
    *inner_out = (struct function_pair){{order <= 0 ? next[BASE] : NULL, order >= 0 ? next[TEST] : NULL}};
    at[BASE] += order <= 0;
    at[TEST] += order >= 0;
    return next[BASE] || next[TEST];
}

static void compare_bodies(struct comparer *comparer, struct function_pair pair) {
    if (!pair.sides[BASE] || !pair.sides[TEST]) {
        int side = pair.sides[BASE] ? BASE : TEST;
        struct jitscope_sample_heat heat =
            jitscope_sample_heat_of(pair.sides[side], comparer->hot_thresholds[side]);
        add_unique(comparer, side, heat.sum, heat.hot_lines);
        return;
    }
    compare_lines(comparer, pair);
    size_t at[SIDES] = {0};
    for (struct function_pair inner; next_inlinees(pair, at, &inner);)
        compare_bodies(comparer, inner);
}

static void compare_functions(struct comparer *comparer, struct function_pair pair) {
    struct jitscope_sample_comparison *result = &comparer->result;
    struct jitscope_sample_likeness *function = &comparer->function, *program = &result->program;
    struct jitscope_sample_heat heat[SIDES] = {0};
    bool is_hot[SIDES] = {false};
    for (int side = 0; side < SIDES; side++)
        if (pair.sides[side]) {
            heat[side] = jitscope_sample_heat_of(pair.sides[side], comparer->hot_thresholds[side]);
            is_hot[side] = heat[side].max >= comparer->hot_thresholds[side];
        }
    tally(&result->functions, pair.sides[BASE], pair.sides[TEST], 1);
    tally(&result->hot_functions, is_hot[BASE], is_hot[TEST], 1);

    *function = (struct jitscope_sample_likeness){.samples = {heat[BASE].sum, heat[TEST].sum}};
    comparer->distance = 0;
    compare_bodies(comparer, pair);
    double within = 1 - comparer->distance / 2;
    if (pair.sides[BASE] && pair.sides[TEST] && within >= rounding_error)
        function->similarity = within * (1 - distance(function->samples, program->samples));

    for (int side = 0; side < SIDES; side++) {
        add(&program->unique[side], function->unique[side]);
        program->similarity +=
            function->similarity * jitscope_sample_share(heat[side].sum, program->samples[side]) / 2;
    }
    add(&program->lesser, function->lesser);
    add(&program->greater, function->greater);
    if (pair.sides[TEST])
        JITSCOPE_MUST_APPEND(&result->details,
                             (struct jitscope_sample_function_likeness){pair.sides[TEST], pair.sides[BASE],
                                                                        heat[TEST].max, *function});
}

struct jitscope_sample_comparison jitscope_sample_compare(const struct jitscope_sample_profile *base,
                                                          const struct jitscope_sample_profile *test) {
    const struct jitscope_sample_profile *profiles[SIDES] = {base, test};
    struct comparer comparer = {0};
    struct jitscope_sample_likeness *program = &comparer.result.program;
    for (int side = 0; side < SIDES; side++) {
        struct jitscope_sample_summary summary = jitscope_sample_summarise(profiles[side]);
        comparer.hot_thresholds[side] = jitscope_sample_threshold(&summary, JITSCOPE_PROFSUMMARY_HOT);
        program->samples[side] = jitscope_sample_heat_of(&profiles[side]->root, 0).sum;
    }
    size_t at[SIDES] = {0};
    for (struct function_pair pair;
         next_inlinees((struct function_pair){{&base->root, &test->root}}, at, &pair);)
        compare_functions(&comparer, pair);
    if (fabs(program->similarity - 1) < rounding_error)
        program->similarity = 1;
    return comparer.result;
}
