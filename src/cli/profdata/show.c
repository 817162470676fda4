#include "cli/profdata/show.h"

#include "base/must.h"
#include "cli/commands.h"
#include "cli/profdata/profdata.h"
#include "cli/profdata/replacing.h"
#include "format/pgo/proflines.h"

/* The share of all counts, per million, that LLVM calls hot. */
static const uint64_t hot_cutoff = 990000;

enum { MOST_TRACES = 10000 };

struct request {
    struct jitscope_show show;
    struct jitscope_loader loader;
    jitscope_words inputs;
    const char *output, *format, *cutoff_list;
    bool json, text, context_sensitive;
    JITSCOPE_ARRAY(uint64_t) cutoffs;
};

static int parse(struct request *request, int argc, char **argv) {
    struct jitscope_show *show = &request->show;
    const struct jitscope_option options[] = {
        {"all-functions", NULL, "describe every function", .on = &show->all_functions},
        {"function", "TEXT", "describe the functions whose names contain this", .text = &show->filter},
        {"counts", NULL, "with their counters", .on = &show->counts},
        {"ic-targets", NULL, "with their indirect calls' targets",
         .on = &show->kinds[JITSCOPE_PROFILE_CALL_TARGETS]},
        {"memop-sizes", NULL, "with their memory operations' sizes",
         .on = &show->kinds[JITSCOPE_PROFILE_MEMOP_SIZES]},
        {"show-vtables", NULL, "with their vtables", .on = &show->kinds[JITSCOPE_PROFILE_VTABLES]},
        {"topn", "N", "list the N functions with the largest counts", .number = &show->top_count},
        {"hot-func-list", NULL, "list the functions that a compiler takes as hot", .on = &show->hot_list},
        {"covered", NULL, "only list the functions that ran", .on = &show->covered},
        {"value-cutoff", "N", "leave out functions whose counts are all below N",
         .number = &show->value_cutoff},
        {"list-below-cutoff", NULL, "list those functions instead", .on = &show->below_cutoff},
        {"showcs", NULL, "take the context-sensitive records", .on = &request->context_sensitive},
        {"detailed-summary", NULL, "show how the counts are distributed", .on = &show->detailed_summary},
        {"detailed-summary-cutoffs", "N,...", "at these shares, per million", .text = &request->cutoff_list},
        {"binary-ids", NULL, "list the build ids of the programs", .on = &show->binary_ids},
        {"profile-version", NULL, "show the version of the file's format", .on = &show->version},
        {"temporal-profile-traces", NULL, "list the order in which functions first ran", .on = &show->traces},
        {"json", NULL, "print JSON", .on = &request->json},
        {"show-format", "FORMAT", .text = &request->format},
        {"format", "FORMAT", .text = &request->format},
        {"text", NULL, "print the chosen functions as a text profile", .on = &request->text},
        {"output", "FILE", "write here instead of standard output", "o", .text = &request->output},
        JITSCOPE_LOADER_OPTIONS(&request->loader),
    };
    const struct jitscope_syntax syntax = {"show [OPTIONS] FILE\n\nDescribes a raw, indexed or text profile.",
                                           options, JITSCOPE_COUNT_OF(options)};
    return jitscope_options_parse(&syntax, argc, argv, &request->inputs);
}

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
                                     request->json ? jitscope_show_print_json : jitscope_show_print_text,
                                     &request->show);
    }
    const struct jitscope_profile_write_options options = {.struct_size = sizeof options,
                                                           .flags = JITSCOPE_PROFILE_WRITE_TEXT,
                                                           .keep = is_selected,
                                                           .keep_context = &request->show};
    if (jitscope_profile_write_file(request->show.profile, &options, request->output) < 0)
        return jitscope_loader_fail(jitscope_loader_last_error());
    return EXIT_SUCCESS;
}

static int run(struct request *request) {
    if (request->inputs.count != 1)
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE,
                                 "show takes one profile; see `jitscope profdata show --help`");
    if (strcmp(request->format, "json") == 0)
        request->json = true;
    else if (strcmp(request->format, "text") != 0)
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "the format is text or json, not `%s`",
                                 request->format);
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

int jitscope_profdata_show(int argc, char **argv) {
    struct request request = {.output = "-", .format = "text"};
    int status = parse(&request, argc, argv);
    if (status == JITSCOPE_OPTIONS_PARSED)
        status = run(&request);
    jitscope_profsummary_free(&request.show.summary);
    jitscope_profile_destroy(request.show.profile);
    jitscope_loader_free(&request.loader);
    free(request.show.functions.items);
    free(request.show.hottest.items);
    free(request.show.rows.items);
    free(request.cutoffs.items);
    free(request.inputs.items);
    return status;
}
