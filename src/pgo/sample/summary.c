#include "pgo/sample/summary.h"

#include "base/must.h"
#include "pgo/sample/builder.h"

struct summing {
    struct jitscope_profsummary distribution;
    JITSCOPE_ARRAY(uint64_t) counts;
};

/* An inlinee that was copied to its base profile is counted there. */
static void gather_lines(struct summing *summing, const struct jitscope_sample_function *function) {
    for (size_t i = 0; i < function->count_count; i++)
        if (function->counts[i].kind == JITSCOPE_SAMPLE_LINE)
            JITSCOPE_MUST_APPEND(&summing->counts, function->counts[i].samples);
    for (size_t i = 0; i < function->inlinee_count; i++)
        if (!(function->inlinees[i].attributes & JITSCOPE_SAMPLE_COPIED_TO_BASE))
            gather_lines(summing, &function->inlinees[i]);
}

/* Each function is given as a record of counters whose first, which stands for the entry, is 0. */
static struct jitscope_sample_summary summarise(const struct jitscope_sample_function *root) {
    struct jitscope_sample_summary summary = {.function_count = root->inlinee_count};
    struct summing summing = {0};
    for (size_t i = 0; i < root->inlinee_count; i++) {
        summing.counts.count = 0;
        JITSCOPE_MUST_APPEND(&summing.counts, 0);
        gather_lines(&summing, &root->inlinees[i]);
        struct jitscope_profile_record record = {.counters = summing.counts.items,
                                                 .counter_count = summing.counts.count};
        jitscope_must_succeed(jitscope_profsummary_add(&summing.distribution, &record));
        summary.line_count += summing.counts.count - 1;
        summary.max_head = JITSCOPE_MAX(summary.max_head, root->inlinees[i].head);
    }
    summary.total = summing.distribution.total;
    summary.max_count = summing.distribution.max_internal_count;
    jitscope_must_succeed(jitscope_profsummary_rows(&summing.distribution, jitscope_profsummary_cutoffs,
                                                    JITSCOPE_COUNT_OF(summary.rows), summary.rows));
    jitscope_profsummary_free(&summing.distribution);
    free(summing.counts.items);
    return summary;
}

static void add_lines(struct jitscope_sample_builder *builder,
                      const struct jitscope_sample_function *function) {
    for (size_t i = 0; i < function->count_count; i++)
        if (function->counts[i].kind == JITSCOPE_SAMPLE_LINE)
            jitscope_sample_builder_count(builder, function->counts[i]);
    for (size_t i = 0; i < function->inlinee_count; i++) {
        const struct jitscope_sample_function *inlinee = &function->inlinees[i];
        jitscope_sample_builder_enter(
            builder, (struct jitscope_sample_function){
                         .place = inlinee->place, .name = inlinee->name, .attributes = inlinee->attributes});
        add_lines(builder, inlinee);
        jitscope_sample_builder_leave(builder);
    }
}

/* Split among their contexts, the counts would all look lukewarm. */
struct jitscope_sample_summary jitscope_sample_summarise(const struct jitscope_sample_profile *profile) {
    if (!profile->traits.has_contexts)
        return summarise(&profile->root);
    struct jitscope_sample_builder builder = {0};
    for (size_t i = 0; i < profile->root.inlinee_count; i++) {
        const struct jitscope_sample_function *context = &profile->root.inlinees[i];
        jitscope_sample_builder_enter(
            &builder, (struct jitscope_sample_function){.name = context->name, .head = context->head});
        add_lines(&builder, context);
        jitscope_sample_builder_leave(&builder);
    }
    struct jitscope_sample_function root = jitscope_sample_builder_finish(&builder);
    struct jitscope_sample_summary summary = summarise(&root);
    jitscope_sample_function_free(&root);
    return summary;
}

uint64_t jitscope_sample_threshold(const struct jitscope_sample_summary *summary, uint64_t cutoff) {
    size_t row = 0;
    while (row + 1 < JITSCOPE_COUNT_OF(summary->rows) && summary->rows[row].cutoff < cutoff)
        row++;
    return cutoff ? summary->rows[row].min_count : UINT64_MAX;
}

struct jitscope_sample_heat jitscope_sample_heat_of(const struct jitscope_sample_function *function,
                                                    uint64_t hot_threshold) {
    struct jitscope_sample_heat heat = {0};
    for (size_t i = 0; i < function->count_count; i++) {
        uint64_t samples = function->counts[i].samples;
        if (function->counts[i].kind == JITSCOPE_SAMPLE_LINE)
            heat = (struct jitscope_sample_heat){jitscope_saturating_add(heat.sum, samples),
                                                 JITSCOPE_MAX(heat.max, samples),
                                                 heat.hot_lines + (samples >= hot_threshold)};
    }
    for (size_t i = 0; i < function->inlinee_count; i++) {
        struct jitscope_sample_heat inner = jitscope_sample_heat_of(&function->inlinees[i], hot_threshold);
        heat = (struct jitscope_sample_heat){jitscope_saturating_add(heat.sum, inner.sum),
                                             JITSCOPE_MAX(heat.max, inner.max),
                                             heat.hot_lines + inner.hot_lines};
    }
    return heat;
}
