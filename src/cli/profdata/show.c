#include "cli/profdata/show.h"

#include "base/heap.h"
#include "base/must.h"
#include "cli/command/messages.h"
#include "cli/profdata/profdata.h"
#include "cli/profdata/replacing.h"
#include "format/pgo/proflines.h"

/* The share of all counts, per million, that LLVM calls hot. */
static const uint64_t hot_cutoff = 990000;

enum { MOST_TRACES = 10000 };

struct request {
    struct jitscope_show show;
    struct jitscope_profdata_loader loader;
    jitscope_words inputs;
    const char *output, *cutoff_list;
    bool json, json_format, text, context_sensitive;
    JITSCOPE_ARRAY(uint64_t) cutoffs;
};

static struct request settings = {.output = "-"};

static const char *const formats[] = {"text", "json", NULL};

static const struct jitscope_option options[] = {
    {"all-functions", NULL, "describe every function", .on = &settings.show.all_functions},
    {"function", "TEXT", "describe the functions whose names contain this", .text = &settings.show.filter},
    {"counts", NULL, "with their counters", .on = &settings.show.counts},
    {"ic-targets", NULL, "with their indirect calls' targets",
     .on = &settings.show.kinds[JITSCOPE_PROFILE_CALL_TARGETS]},
    {"memop-sizes", NULL, "with their memory operations' sizes",
     .on = &settings.show.kinds[JITSCOPE_PROFILE_MEMOP_SIZES]},
    {"show-vtables", NULL, "with their vtables", .on = &settings.show.kinds[JITSCOPE_PROFILE_VTABLES]},
    {"topn", "N", "list the N functions with the largest counts", .whole = &settings.show.top_count},
    {"hot-func-list", NULL, "list the functions that a compiler takes as hot", .on = &settings.show.hot_list},
    {"covered", NULL, "only list the functions that ran", .on = &settings.show.covered},
    {"value-cutoff", "N", "leave out functions whose counts are all below N",
     .whole = &settings.show.value_cutoff},
    {"list-below-cutoff", NULL, "list those functions instead", .on = &settings.show.below_cutoff},
    {"showcs", NULL, "take the context-sensitive records", .on = &settings.context_sensitive},
    {"detailed-summary", NULL, "show how the counts are distributed", .on = &settings.show.detailed_summary},
    {"detailed-summary-cutoffs", "N,...", "at these shares, per million", .text = &settings.cutoff_list},
    {"binary-ids", NULL, "list the build ids of the programs", .on = &settings.show.binary_ids},
    {"profile-version", NULL, "show the version of the file's format", .on = &settings.show.version},
    {"temporal-profile-traces", NULL, "list the order in which functions first ran",
     .on = &settings.show.traces},
    {"json", NULL, "print JSON", .on = &settings.json},
    {"show-format", .choices = formats, .on = &settings.json_format},
    {"format", .choices = formats, .on = &settings.json_format},
    {"text", NULL, "print the chosen functions as a text profile", .on = &settings.text},
    {"output", JITSCOPE_FILE, "write here instead of standard output", .letter = 'o',
     .text = &settings.output},
    JITSCOPE_LOADER_OPTIONS(settings.loader),
};

static int rising(const void *left, const void *right) {
    return JITSCOPE_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static int choose_cutoffs(struct request *request) {
    for (size_t i = 0; !request->cutoff_list && i < JITSCOPE_PROFSUMMARY_CUTOFFS; i++)
        JITSCOPE_MUST_APPEND(&request->cutoffs, jitscope_profsummary_cutoffs[i]);
    for (const char *word = request->cutoff_list; word;) {
        struct jitscope_profspan digits = {word, strcspn(word, ",")};
        uint64_t cutoff;
        if (!jitscope_profspan_number(digits, &cutoff) || cutoff > JITSCOPE_PROFSUMMARY_SCALE)
            return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "cutoffs are whole numbers up to %d, not `%s`",
                                     JITSCOPE_PROFSUMMARY_SCALE, request->cutoff_list);
        JITSCOPE_MUST_APPEND(&request->cutoffs, cutoff);
        word = word[digits.size] ? word + digits.size + 1 : NULL;
    }
    JITSCOPE_ARRAY_SORT(&request->cutoffs, rising);
    return 0;
}

static int is_selected(void *context, const char *name) {
    const struct jitscope_show *show = context;
    return show->all_functions || (show->filter && strstr(name, show->filter));
}

static int by_falling_max(const void *left, const void *right) {
    const struct jitscope_shown_function *a = left, *b = right;
    if (a->max != b->max)
        return JITSCOPE_COMPARE(b->max, a->max);
    return JITSCOPE_COMPARE(jitscope_function_sum_of(a->record)->position,
                            jitscope_function_sum_of(b->record)->position);
}

static void add_function(struct jitscope_show *show, const struct jitscope_profile_record *record) {
    struct jitscope_shown_function function = {record, .selected = is_selected(show, record->name)};
    for (size_t i = 0; i < record->counter_count; i++) {
        function.max = JITSCOPE_MAX(function.max, record->counters[i]);
        function.sum = jitscope_saturating_add(function.sum, record->counters[i]);
    }
    JITSCOPE_MUST_APPEND(&show->functions, function);
    if (!jitscope_profrecord_is_pseudo(record) && function.max >= show->value_cutoff && !show->below_cutoff)
        JITSCOPE_MUST_APPEND(&show->hottest, function);
    jitscope_must_succeed(jitscope_profsummary_add(&show->summary, record));
}

static void analyse(struct request *request) {
    struct jitscope_show *show = &request->show;
    size_t count;
    const struct jitscope_profile_record **records =
        jitscope_loader_records(show->profile, request->context_sensitive, &count);
    for (size_t i = 0; i < count; i++)
        add_function(show, records[i]);
    free(records);
    JITSCOPE_ARRAY_SORT(&show->hottest, by_falling_max);
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&show->rows, request->cutoffs.count));
    show->rows.count = request->cutoffs.count;
    jitscope_must_succeed(jitscope_profsummary_rows(&show->summary, request->cutoffs.items, show->rows.count,
                                                    show->rows.items));
    struct jitscope_profsummary_row hot;
    jitscope_must_succeed(jitscope_profsummary_rows(&show->summary, &hot_cutoff, 1, &hot));
    show->hot_threshold = hot.min_count;
}

static int print(struct request *request) {
    if (!request->text) {
        analyse(request);
        return jitscope_loader_print(request->output,
                                     request->json || request->json_format ? jitscope_show_print_json
                                                                           : jitscope_show_print_text,
                                     &request->show);
    }
    const struct jitscope_profile_write_options writing = {.struct_size = sizeof writing,
                                                           .flags = JITSCOPE_PROFILE_WRITE_TEXT,
                                                           .keep = is_selected,
                                                           .keep_context = &request->show};
    if (jitscope_profile_write_file(request->show.profile, &writing, request->output) < 0)
        return jitscope_loader_fail(jitscope_loader_last_error());
    return EXIT_SUCCESS;
}

static int run(struct request *request) {
    int status = choose_cutoffs(request);
    if (!status)
        status = jitscope_replacing_check(request->output, JITSCOPE_FILE_OTHER, &request->inputs,
                                          &request->loader);
    if (!status)
        status = jitscope_loader_open(&request->loader);
    if (status)
        return status;
    request->loader.max_traces = MOST_TRACES;
    request->loader.max_trace_length = SIZE_MAX;
    request->show.profile = jitscope_loader_read(&request->loader, request->inputs.items[0]);
    return request->show.profile ? print(request) : EXIT_FAILURE;
}

static int show_main(int count, char **operands) {
    jitscope_heap_prefer_huge_pages();
    settings.inputs = (jitscope_words){.items = (const char **)operands, .count = count};
    int status = run(&settings);
    jitscope_profsummary_free(&settings.show.summary);
    jitscope_profile_destroy(settings.show.profile);
    jitscope_loader_free(&settings.loader);
    free(settings.show.functions.items);
    free(settings.show.hottest.items);
    free(settings.show.rows.items);
    free(settings.cutoffs.items);
    return status;
}

const struct jitscope_command jitscope_show_command = {
    .name = "jitscope profdata show",
    .usage = "[OPTIONS] FILE",
    .summary = "print a profile's functions, counts and values",
    .description = "Describes a raw, indexed or text profile.",
    .dialect = JITSCOPE_DIALECT_LLVM,
    JITSCOPE_OPTIONS(options),
    .operands = {JITSCOPE_OPERANDS_FILES, 1, 1,
                 "show takes one profile; see `jitscope profdata show --help`"},
    .run = show_main,
};
