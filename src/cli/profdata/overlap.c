/* How alike two profiles are. Each count is taken as a share of its profile's total, and the overlap is the
 * sum of the smaller shares. The layout is that of llvm-profdata. */
#include <errno.h>

#include "base/heap.h"
#include "base/text.h"
#include "cli/command/messages.h"
#include "cli/profdata/loading.h"
#include "cli/profdata/profdata.h"
#include "cli/profdata/replacing.h"
#include "cli/profdata/sample/overlap.h"

enum { EDGES = JITSCOPE_PROFILE_VALUE_KINDS, MEASURES, PERCENT = 100 };

/* A sum or a share for each kind of value, and for the counters. */
struct measures {
    size_t entries;
    double of[MEASURES];
};

struct comparison {
    struct measures base, test;                 /* sums */
    struct measures shared, mismatched, unique; /* shares */
};

struct overlap {
    jitscope_words inputs;
    const char *output, *filter;
    uint64_t value_cutoff, similarity_cutoff;
    bool context_sensitive;
    struct jitscope_profdata_loader loader;
    struct jitscope_sample_loader sample;
    struct jitscope_profile *base, *test;
};

static struct overlap settings = {.output = "-", .value_cutoff = UINT64_MAX};

static const struct jitscope_option options[] = {
    {"function", "TEXT", "also compare the functions whose names contain this", .text = &settings.filter},
    {"value-cutoff", "N", "and those with a count of at least N in TEST", .whole = &settings.value_cutoff},
    {"cs", NULL, "take the context-sensitive records", .on = &settings.context_sensitive},
    {"output", JITSCOPE_FILE, "write here instead of standard output", .letter = 'o',
     .text = &settings.output},
    JITSCOPE_LOADER_OPTIONS(settings.loader),
    JITSCOPE_SAMPLE_LOADER_OPTIONS(settings.sample),
    {"similarity-cutoff", "N", "also compare the functions that are less alike than this, per million",
     .whole = &settings.similarity_cutoff},
};

static void add_sums(struct measures *sums, const struct jitscope_profile_record *record) {
    for (size_t i = 0; !jitscope_profrecord_is_pseudo(record) && i < record->counter_count; i++)
        sums->of[EDGES] += (double)record->counters[i];
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        for (size_t site = 0; site < record->kinds[kind].site_count; site++)
            for (size_t i = 0; i < record->kinds[kind].sites[site].value_count; i++)
                sums->of[kind] += (double)record->kinds[kind].sites[site].values[i].count;
}

static struct measures sum_profile(const struct jitscope_profile *profile, bool context_sensitive) {
    struct measures sums = {0};
    const struct jitscope_profile_record **records =
        jitscope_loader_records(profile, context_sensitive, &sums.entries);
    for (size_t i = 0; i < sums.entries; i++)
        add_sums(&sums, records[i]);
    free(records);
    return sums;
}

static void add_share(struct measures *shares, const struct measures *part, const struct measures *whole) {
    shares->entries++;
    for (unsigned i = 0; i < MEASURES; i++)
        shares->of[i] += whole->of[i] > 0 ? part->of[i] / whole->of[i] : 0;
}

static void score(struct comparison *comparison, unsigned measure, uint64_t base, uint64_t test) {
    double base_sum = comparison->base.of[measure], test_sum = comparison->test.of[measure];
    if (base_sum > 0 && test_sum > 0)
        comparison->shared.of[measure] += JITSCOPE_MIN((double)base / base_sum, (double)test / test_sum);
}

/* Unknown targets share a value, and are paired off in order. */
static void score_site(struct comparison *comparison, unsigned kind, const struct jitscope_profile_site *base,
                       const struct jitscope_profile_site *test) {
    bool paired[JITSCOPE_PROFRAW_MAX_SITE_VALUES] = {0};
    for (size_t i = 0; i < test->value_count; i++) {
        size_t j = 0;
        while (j < base->value_count && (paired[j] || base->values[j].value != test->values[i].value))
            j++;
        if (j == base->value_count)
            continue;
        paired[j] = true;
        score(comparison, kind, base->values[j].count, test->values[i].count);
    }
}

static void score_records(struct comparison *comparison, const struct jitscope_profile_record *base,
                          const struct jitscope_profile_record *test) {
    for (size_t i = 0; i < test->counter_count; i++)
        score(comparison, EDGES, base->counters[i], test->counters[i]);
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        for (size_t i = 0; i < test->kinds[kind].site_count; i++)
            score_site(comparison, kind, &base->kinds[kind].sites[i], &test->kinds[kind].sites[i]);
}

static void print_measure(const struct comparison *comparison, unsigned measure, FILE *out) {
    static const char *const names[MEASURES] = {"IndirectCall", "MemOP", "VTable", "Edge"};
    const char *name = names[measure];
    fprintf(out, "  %s profile overlap: %.3f%%\n", name, comparison->shared.of[measure] * PERCENT);
    if (comparison->mismatched.entries)
        fprintf(out, "  Mismatched count percentage (%s): %.3f%%\n", name,
                comparison->mismatched.of[measure] * PERCENT);
    if (comparison->unique.entries)
        fprintf(out, "  Percentage of %s profile only in test_profile: %.3f%%\n", name,
                comparison->unique.of[measure] * PERCENT);
    fprintf(out, "  %s profile base count sum: %.0f\n  %s profile test count sum: %.0f\n", name,
            comparison->base.of[measure], name, comparison->test.of[measure]);
}

static void print_comparison(const struct comparison *comparison, const char *entries, FILE *out) {
    fprintf(out, "  # of %s overlap: %zu\n", entries, comparison->shared.entries);
    if (comparison->mismatched.entries)
        fprintf(out, "  # of %s mismatch: %zu\n", entries, comparison->mismatched.entries);
    if (comparison->unique.entries)
        fprintf(out, "  # of %s only in test_profile: %zu\n", entries, comparison->unique.entries);
    print_measure(comparison, EDGES, out);
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        if (comparison->base.of[kind] > 0 || comparison->test.of[kind] > 0)
            print_measure(comparison, kind, out);
}

static bool wants_details(const struct overlap *overlap, const struct jitscope_profile_record *test) {
    bool wanted = overlap->filter && strstr(test->name, overlap->filter);
    for (size_t i = 0; i < test->counter_count; i++)
        wanted |= test->counters[i] >= overlap->value_cutoff;
    return wanted;
}

static void compare_function(const struct overlap *overlap, const struct jitscope_profile_record *test,
                             struct comparison *program, FILE *out) {
    struct comparison function = {.shared.entries = test->counter_count};
    add_sums(&function.test, test);
    const struct jitscope_profile_record *base = NULL;
    if (jitscope_profile_find(overlap->base, test->name, test->hash, &base) == -ENOENT) {
        add_share(&program->unique, &function.test, &program->test);
        return;
    }
    bool ran = function.test.of[EDGES] > 0;
    if (ran && (!base || !jitscope_function_sum_has_shape(jitscope_function_sum_of(base), test, false))) {
        add_share(&program->mismatched, &function.test, &program->test);
        return;
    }
    program->shared.entries++;
    if (!ran)
        return;
    score_records(program, base, test);
    if (!wants_details(overlap, test))
        return;
    add_sums(&function.base, base);
    score_records(&function, base, test);
    fputs("Function level:\n  Function: ", out);
    jitscope_text_print(out, test->name);
    fprintf(out, " (Hash=%" PRIu64 ")\n", test->hash);
    print_comparison(&function, "edge counters", out);
}

static void print_overlap(const void *context, FILE *out) {
    const struct overlap *overlap = context;
    struct comparison program = {.base = sum_profile(overlap->base, overlap->context_sensitive),
                                 .test = sum_profile(overlap->test, overlap->context_sensitive)};
    if (program.base.of[EDGES] == 0 || program.test.of[EDGES] == 0) {
        fputs("Sum of edge counts for profile ", out);
        jitscope_text_print(out, overlap->inputs.items[program.base.of[EDGES] > 0]);
        fputs(" is 0.\n", out);
        return;
    }
    size_t count;
    const struct jitscope_profile_record **records =
        jitscope_loader_records(overlap->test, overlap->context_sensitive, &count);
    for (size_t i = 0; i < count; i++)
        compare_function(overlap, records[i], &program, out);
    free(records);
    fputs("Profile overlap information for base_profile: ", out);
    jitscope_text_print(out, overlap->inputs.items[0]);
    fputs(" and test_profile: ", out);
    jitscope_text_print(out, overlap->inputs.items[1]);
    fputs("\nProgram level:\n", out);
    print_comparison(&program, "functions", out);
}

static int run(struct overlap *overlap) {
    if (jitscope_replacing_check(overlap->output, JITSCOPE_FILE_OTHER, &overlap->inputs, &overlap->loader) ||
        jitscope_loader_open(&overlap->loader))
        return EXIT_FAILURE;
    if (overlap->sample.is_chosen) {
        const struct jitscope_sample_overlap samples = {overlap->inputs.items, overlap->filter,
                                                        overlap->value_cutoff, overlap->similarity_cutoff};
        return jitscope_sample_overlap_run(&samples, &overlap->sample, overlap->output);
    }
    overlap->base = jitscope_loader_read(&overlap->loader, overlap->inputs.items[0]);
    overlap->test = overlap->base ? jitscope_loader_read(&overlap->loader, overlap->inputs.items[1]) : NULL;
    return overlap->test ? jitscope_loader_print(overlap->output, print_overlap, overlap) : EXIT_FAILURE;
}

static int overlap_main(int count, char **operands) {
    jitscope_heap_prefer_huge_pages();
    settings.inputs = (jitscope_words){.items = (const char **)operands, .count = count};
    int status = run(&settings);
    jitscope_profile_destroy(settings.base);
    jitscope_profile_destroy(settings.test);
    jitscope_sample_names_free(&settings.sample.names);
    jitscope_loader_free(&settings.loader);
    return status;
}

const struct jitscope_command jitscope_overlap_command = {
    .name = "jitscope profdata overlap",
    .usage = "[OPTIONS] BASE TEST",
    .summary = "measure how alike two profiles are",
    .description = "Measures how alike two profiles are: 100% if their counts are in proportion.",
    .dialect = JITSCOPE_DIALECT_LLVM,
    JITSCOPE_OPTIONS(options),
    .operands = {JITSCOPE_OPERANDS_FILES, 2, 2,
                 "overlap takes two profiles; see `jitscope profdata overlap --help`"},
    .run = overlap_main,
};
