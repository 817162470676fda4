#include "profiler/report/annotation.h"

#include <errno.h>

#include "base/must.h"
#include "profiler/report/describe.h"

static int compare_lines(const void *left, const void *right) {
    const struct jitscope_row *a = left, *b = right;
    if (!a->line != !b->line)
        return a->line ? -1 : 1;
    return a->file != b->file ? strcmp(a->file, b->file) : JITSCOPE_COMPARE(a->line, b->line);
}

static jitscope_rows lines_of(const struct jitscope_selection *selection, uint32_t function) {
    jitscope_rows rows = jitscope_tally(selection, JITSCOPE_BY_LINE);
    size_t kept = 0;
    for (size_t i = 0; i < rows.count; i++)
        if (rows.items[i].subject == function)
            rows.items[kept++] = rows.items[i];
    rows.count = kept;
    JITSCOPE_ARRAY_SORT(&rows, compare_lines);
    return rows;
}

/* The code in which the function spent most time, whether its own or that of a caller that inlined it. */
static const struct jitscope_compilation *hottest_code(const struct jitscope_annotation *annotation) {
    const struct jitscope_selection *selection = annotation->selection;
    const struct jitscope_recording *recording = selection->recording;
    struct jitscope_row *heat = jitscope_must_allocate(recording->compilations.count, sizeof *heat);
    struct jitscope_sample_cursor cursor = {0};
    for (const struct jitscope_sample *sample; (sample = jitscope_selection_next(selection, &cursor));) {
        for (uint32_t i = 0; i < sample->depth; i++) {
            const struct jitscope_site *site = &recording->sites.items[sample->sites[i]];
            for (uint32_t level = 0; site->compilation != JITSCOPE_NONE && level < site->frame_count;
                 level++) {
                if (recording->frames.items[site->first_frame + level].function != annotation->row.subject)
                    continue;
                heat[site->compilation].total += jitscope_sample_weight(sample);
                if (i + 1 == sample->depth && level + 1 == site->frame_count)
                    heat[site->compilation].self += jitscope_sample_weight(sample);
            }
        }
    }
    uint32_t best = JITSCOPE_NONE;
    for (uint32_t code = 0; code < recording->compilations.count; code++)
        if (heat[code].total && (best == JITSCOPE_NONE || heat[code].self > heat[best].self ||
                                 (heat[code].self == heat[best].self && heat[code].total > heat[best].total)))
            best = code;
    free(heat);
    if (best != JITSCOPE_NONE)
        return &recording->compilations.items[best];
    struct jitscope_bodies bodies = jitscope_history_of(&annotation->history, annotation->row.subject);
    return bodies.count ? bodies.items[bodies.count - 1].compilation : NULL;
}

static void add_code(struct jitscope_annotation *annotation, struct jitscope_disassembler *disassembler,
                     const struct jitscope_compilation *compilation, size_t number) {
    struct jitscope_annotated_code code = {.compilation = compilation,
                                           .number = number,
                                           .listing = jitscope_listing_make(disassembler, compilation)};
    code.samples = jitscope_must_allocate(code.listing.instructions.count, sizeof *code.samples);
    JITSCOPE_MUST_APPEND(&annotation->codes, code);
}

static size_t number_of_code(const struct jitscope_history *history,
                             const struct jitscope_compilation *compilation) {
    struct jitscope_bodies bodies = jitscope_history_of(history, compilation->function);
    size_t index = 0;
    while (bodies.items[index].compilation != compilation)
        index++;
    return index + 1;
}

static void choose_codes(struct jitscope_annotation *annotation) {
    size_t wanted = annotation->options->compilation;
    struct jitscope_bodies bodies = jitscope_history_of(&annotation->history, annotation->row.subject);
    struct jitscope_disassembler *disassembler =
        jitscope_disassembler_create(annotation->selection->recording, annotation->options->att_syntax);
    for (size_t i = 0; i < bodies.count; i++)
        if (wanted == JITSCOPE_EVERY_COMPILATION || wanted == i + 1)
            add_code(annotation, disassembler, bodies.items[i].compilation, i + 1);
    const struct jitscope_compilation *hottest = annotation->codes.count ? NULL : hottest_code(annotation);
    if (hottest)
        add_code(annotation, disassembler, hottest, number_of_code(&annotation->history, hottest));
    jitscope_disassembler_destroy(disassembler);
}

/* False if the sample has been counted under this key, as it is by an outer call under recursion. */
static bool is_outermost(struct jitscope_table *counted, uint64_t key, uint64_t sample_number) {
    if (jitscope_table_get(counted, key) == sample_number)
        return false;
    jitscope_must_succeed(jitscope_table_put(counted, key, sample_number));
    return true;
}

/* In any view, the time in what an instruction called is not its own. */
static void weigh_instructions(struct jitscope_annotation *annotation) {
    const struct jitscope_selection machine = jitscope_selection_of_machine(annotation->selection);
    const struct jitscope_selection *selection = &machine;
    const struct jitscope_recording *recording = selection->recording;
    struct jitscope_annotated_code **codes =
        jitscope_must_allocate(recording->compilations.count, sizeof *codes);
    for (size_t i = 0; i < annotation->codes.count; i++)
        codes[annotation->codes.items[i].compilation - recording->compilations.items] =
            &annotation->codes.items[i];
    struct jitscope_table counted = {0};
    uint64_t number = 0;
    struct jitscope_sample_cursor cursor = {0};
    for (const struct jitscope_sample *sample; (sample = jitscope_selection_next(selection, &cursor));) {
        uint64_t weight = jitscope_sample_weight(sample);
        number++;
        for (uint32_t i = 0; i < sample->depth; i++) {
            const struct jitscope_site *site = &recording->sites.items[sample->sites[i]];
            struct jitscope_annotated_code *code =
                site->compilation == JITSCOPE_NONE ? NULL : codes[site->compilation];
            if (!code)
                continue;
            uint64_t self = i + 1 == sample->depth ? weight : 0;
            code->self += self;
            if (is_outermost(&counted, jitscope_table_pair(site->compilation, JITSCOPE_NONE), number))
                code->total += weight;
            uint32_t index = jitscope_listing_find(&code->listing, site->offset);
            if (index == JITSCOPE_NONE)
                continue;
            code->samples[index].self += self;
            if (is_outermost(&counted, jitscope_table_pair(site->compilation, index), number))
                code->samples[index].calls += weight - self;
        }
    }
    jitscope_table_free(&counted);
    free(codes);
}

int jitscope_annotation_make(const struct jitscope_selection *selection, uint32_t function,
                             const struct jitscope_annotation_options *options, struct jitscope_error *error,
                             struct jitscope_annotation *annotation_out) {
    struct jitscope_history history = jitscope_history_make(selection);
    size_t count = jitscope_history_of(&history, function).count;
    if (options->compilation != JITSCOPE_EVERY_COMPILATION && options->compilation > count) {
        jitscope_history_free(&history);
        return jitscope_error_set(error, -ENOENT,
                                  "`%s` has %zu compilation%s of its own, so there is no number %zu",
                                  selection->recording->functions.items[function].name, count,
                                  jitscope_plural(count), options->compilation);
    }
    struct jitscope_row *rows = jitscope_tally_every_function(selection);
    *annotation_out = (struct jitscope_annotation){
        .selection = selection,
        .options = options,
        .row = rows[function],
        .lines = lines_of(selection, function),
        .spending = jitscope_spending_make(selection, JITSCOPE_BY_LINE),
        .history = history,
        .sources = {.recording = selection->recording, .folder = options->source_folder},
    };
    free(rows);
    if (!annotation_out->lines.count || !annotation_out->lines.items[0].line)
        annotation_out->spans = jitscope_sources_locate(&annotation_out->sources,
                                                        &selection->recording->functions.items[function]);
    choose_codes(annotation_out);
    weigh_instructions(annotation_out);
    return 0;
}

void jitscope_annotation_free(struct jitscope_annotation *annotation) {
    for (size_t i = 0; i < annotation->codes.count; i++) {
        jitscope_listing_free(&annotation->codes.items[i].listing);
        free(annotation->codes.items[i].samples);
    }
    free(annotation->codes.items);
    free(annotation->lines.items);
    free(annotation->spans.items);
    jitscope_spending_free(&annotation->spending);
    jitscope_history_free(&annotation->history);
    jitscope_sources_free(&annotation->sources);
}
