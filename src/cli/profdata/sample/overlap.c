#include "cli/profdata/sample/overlap.h"

#include "base/text.h"
#include "cli/profdata/loading.h"
#include "cli/profdata/sample/table.h"
#include "format/pgo/profsummary.h"
#include "pgo/sample/likeness.h"
#include "pgo/sample/merge.h"
#include "pgo/sample/rename.h"

enum { BASE = JITSCOPE_SAMPLE_BASE, TEST = JITSCOPE_SAMPLE_TEST, SIDES = JITSCOPE_SAMPLE_SIDES };

struct report {
    const struct jitscope_sample_overlap *overlap;
    const struct jitscope_sample_names *names;
    struct jitscope_sample_comparison comparison;
};

static void print_tally(FILE *out, const char *title, const char *things,
                        struct jitscope_sample_tally tally) {
    fprintf(out,
            "  %s overlap: %.3f%%\n    overlap %s: %" PRIu64 "\n    %s unique in base profile: %" PRIu64
            "\n    %s unique in test profile: %" PRIu64 "\n",
            title, jitscope_sample_percent(tally.both, tally.each[BASE] + tally.each[TEST] - tally.both),
            things, tally.both, things, tally.each[BASE] - tally.both, things, tally.each[TEST] - tally.both);
}

static void print_program(FILE *out, const struct report *report) {
    const struct jitscope_sample_likeness *program = &report->comparison.program;
    fputs("Profile overlap information for base_profile: ", out);
    jitscope_text_print(out, report->overlap->paths[BASE]);
    fputs(" and test_profile: ", out);
    jitscope_text_print(out, report->overlap->paths[TEST]);
    fprintf(out,
            "\nProgram level:\n  Whole program profile similarity: %.3f%%\n  Whole program sample overlap: "
            "%.3f%%\n"
            "    percentage of samples unique in base profile: %.3f%%\n"
            "    percentage of samples unique in test profile: %.3f%%\n"
            "    total samples in base profile: %" PRIu64 "\n    total samples in test profile: %" PRIu64
            "\n",
            100 * program->similarity, jitscope_sample_percent(program->lesser, program->greater),
            jitscope_sample_percent(program->unique[BASE], program->samples[BASE]),
            jitscope_sample_percent(program->unique[TEST], program->samples[TEST]), program->samples[BASE],
            program->samples[TEST]);
    print_tally(out, "Function", "functions", report->comparison.functions);
    print_tally(out, "Hot-function", "hot functions", report->comparison.hot_functions);
    print_tally(out, "Hot-block", "hot blocks", report->comparison.hot_lines);
}

static void print_function(FILE *out, const struct report *report,
                           const struct jitscope_sample_function_likeness *detail) {
    static const int columns[] = {15, 30, 43, 53, 67, 81, 96, 111};
    const struct jitscope_sample_likeness *function = &detail->likeness,
                                          *program = &report->comparison.program;
    const double percents[] = {jitscope_sample_percent(function->samples[BASE], program->samples[BASE]),
                               jitscope_sample_percent(function->samples[TEST], program->samples[TEST]),
                               100 * function->similarity,
                               jitscope_sample_percent(function->lesser, function->greater),
                               jitscope_sample_percent(function->unique[BASE], function->samples[BASE]),
                               jitscope_sample_percent(function->unique[TEST], function->samples[TEST])};
    struct jitscope_sample_row row = {.out = out};
    const int *column = columns;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(percents); i++)
        jitscope_sample_row_cell(&row, *column++, "%.2f%%", percents[i]);
    for (int side = 0; side < SIDES; side++)
        jitscope_sample_row_cell(&row, *column++, "%" PRIu64, function->samples[side]);
    jitscope_sample_print_context(out, report->names, detail->function);
    fputc('\n', out);
}

static void print_report(const void *context, FILE *out) {
    const struct report *report = context;
    const uint64_t *samples = report->comparison.program.samples;
    for (int side = 0; side < SIDES; side++)
        if (!samples[side]) {
            fputs("Sum of sample counts for profile ", out);
            jitscope_text_print(out, report->overlap->paths[side]);
            fputs(" is 0.\n", out);
        }
    if (!samples[BASE] || !samples[TEST])
        return;
    print_program(out, report);
    if (report->comparison.details.count)
        fputs("Function-level details:\nBase weight    Test weight    Similarity   Overlap   Base unique   "
              "Test unique   Base samples   Test samples   Function name\n",
              out);
    for (size_t i = 0; i < report->comparison.details.count; i++)
        print_function(out, report, &report->comparison.details.items[i]);
}

static int by_falling_weight(const void *left, const void *right) {
    const struct jitscope_sample_function_likeness *a = left, *b = right;
    for (int side = 0; side < SIDES; side++)
        if (a->likeness.samples[side] != b->likeness.samples[side])
            return JITSCOPE_COMPARE(b->likeness.samples[side], a->likeness.samples[side]);
    return JITSCOPE_COMPARE(a->function, b->function);
}

static void choose_details(struct report *report) {
    const struct jitscope_sample_overlap *overlap = report->overlap;
    double least_similarity = jitscope_sample_share(overlap->similarity_cutoff, JITSCOPE_PROFSUMMARY_SCALE);
    struct jitscope_buffer text = {0};
    size_t kept = 0;
    for (size_t i = 0; i < report->comparison.details.count; i++) {
        const struct jitscope_sample_function_likeness *detail = &report->comparison.details.items[i];
        bool is_named =
            overlap->filter && *overlap->filter &&
            strstr(jitscope_sample_context_text(&text, report->names, detail->function), overlap->filter);
        if (detail->max_count >= overlap->value_cutoff ||
            (detail->is_in_base && (is_named || detail->likeness.similarity < least_similarity)))
            report->comparison.details.items[kept++] = *detail;
    }
    jitscope_buffer_free(&text);
    report->comparison.details.count = kept;
    JITSCOPE_ARRAY_SORT(&report->comparison.details, by_falling_weight);
}

int jitscope_sample_overlap_run(const struct jitscope_sample_overlap *overlap,
                                struct jitscope_sample_loader *loader, const char *output) {
    struct jitscope_sample_profile base = {0}, test = {0};
    struct jitscope_error error;
    int status = jitscope_sample_loader_read_alone(loader, overlap->paths[BASE], &base);
    if (!status)
        status = jitscope_sample_loader_read_alone(loader, overlap->paths[TEST], &test);
    if (!status && jitscope_sample_profiles_check(&base, &test, "compare", &error) < 0)
        status = jitscope_loader_fail(error.message);
    if (!status) {
        jitscope_sample_agree_on_names(&base, &test);
        struct report report = {overlap, &loader->names, jitscope_sample_compare(&base, &test)};
        choose_details(&report);
        status = jitscope_loader_print(output, print_report, &report);
        free(report.comparison.details.items);
    }
    jitscope_sample_profile_free(&base);
    jitscope_sample_profile_free(&test);
    return status;
}
