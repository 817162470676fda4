#include "cli/profdata/show.h"

#include "base/heap.h"
#include "base/must.h"
#include "cli/command/dispatch.h"
#include "cli/command/messages.h"
#include "cli/profdata/profdata.h"
#include "cli/profdata/replacing.h"
#include "cli/profdata/sample/show.h"
#include "cli/profdata/show_program.h"
#include "format/pgo/proftext.h"

enum show_format { AS_TEXT, AS_JSON, AS_YAML };

struct request {
    struct jitscope_show show;
    struct jitscope_profdata_loader loader;
    struct jitscope_sample_loader sample;
    jitscope_words inputs;
    const char *output, *cutoff_list;
    enum show_format format;
    bool json, text, context_sensitive, symbol_list, sections;
    JITSCOPE_ARRAY(uint64_t) cutoffs;
};

static struct request settings = {.output = "-"};

static const char *const formats[] = {"text", "json", "yaml", NULL};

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
    {"show-prof-sym-list", NULL, "list a sample profile's or a program's symbols",
     .on = &settings.symbol_list},
    {"json", NULL, "print JSON", .on = &settings.json},
    {"show-format", .choices = formats, .choice = &settings.format},
    {"format", .choices = formats, .choice = &settings.format},
    {"text", NULL, "print the chosen functions as a text profile", .on = &settings.text},
    {"output", JITSCOPE_FILE, "write here instead of standard output", .letter = 'o',
     .text = &settings.output},
    JITSCOPE_LOADER_OPTIONS(settings.loader),
    JITSCOPE_SAMPLE_LOADER_OPTIONS(settings.sample),
    {"show-sec-info-only", NULL, "only list the sections of an extended binary one",
     .on = &settings.sections},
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

static bool is_selected(const struct jitscope_show *show, const char *name) {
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
    const uint64_t hot_cutoff = JITSCOPE_PROFSUMMARY_HOT;
    struct jitscope_profsummary_row hot;
    jitscope_must_succeed(jitscope_profsummary_rows(&show->summary, &hot_cutoff, 1, &hot));
    show->hot_threshold = hot.min_count;
}

static int print_as_text_profile(const struct request *request) {
    const struct jitscope_show *show = &request->show;
    struct jitscope_error error;
    struct jitscope_output output;
    if (jitscope_output_open(request->output, &error, &output) < 0)
        return jitscope_loader_fail(error.message);
    size_t count, selected = 0;
    const struct jitscope_profile_record **records =
        jitscope_loader_records(show->profile, request->context_sensitive, &count);
    for (size_t i = 0; i < count; i++)
        if (is_selected(show, records[i]->name))
            records[selected++] = records[i];
    unsigned left_out = request->context_sensitive ? 0 : JITSCOPE_PROFILE_CONTEXT_SENSITIVE;
    const struct jitscope_proftext_names names = {show->profile, jitscope_profile_name_of};
    int result = jitscope_proftext_write_records(jitscope_profile_get_flags(show->profile) & ~left_out,
                                                 records, selected, &names, output.stream, &error);
    free(records);
    if (result == 0)
        result = jitscope_output_commit(&output, &error);
    else
        jitscope_output_abandon(&output);
    return result < 0 ? jitscope_loader_fail(error.message) : EXIT_SUCCESS;
}

static int print(struct request *request) {
    if (request->text)
        return print_as_text_profile(request);
    analyse(request);
    return jitscope_loader_print(
        request->output, request->format == AS_JSON ? jitscope_show_print_json : jitscope_show_print_text,
        &request->show);
}

static int show_program(const struct request *request) {
    if (request->loader.debug_infos.count != 1)
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE,
                                 "error: the positional argument '<profdata-file>' is required unless "
                                 "'--debug-info' is provided, once; see `%s --help`",
                                 jitscope_command_invocation());
    if (request->format == AS_JSON)
        return jitscope_loader_fail("JSON output is not supported for debug info correlation");
    struct jitscope_error error;
    struct jitscope_correlation program;
    if (jitscope_correlation_describe(request->loader.debug_infos.items[0], &error, &program) < 0)
        return jitscope_loader_fail(error.message);
    const struct jitscope_shown_program shown = {&program, request->format == AS_YAML, request->symbol_list,
                                                 request->show.detailed_summary};
    int status = jitscope_loader_print(request->output, jitscope_show_print_program, &shown);
    jitscope_correlation_free(&program);
    return status;
}

static int show_samples(struct request *request) {
    const struct jitscope_show *show = &request->show;
    const char *path = request->inputs.items[0];
    if (request->sections)
        return jitscope_sample_show_sections(path, request->output);
    const struct jitscope_sample_show samples = {
        .function = !show->all_functions && show->filter && *show->filter ? show->filter : NULL,
        .json = request->format == AS_JSON,
        .symbols = request->symbol_list,
        .summary = show->detailed_summary,
        .hot_list = show->hot_list,
        .top_count = show->top_count,
    };
    return jitscope_sample_show_run(&samples, &request->sample, path, request->output);
}

static int check_output(const struct request *request) {
    const char *output = request->output;
    if (request->inputs.count && strcmp(output, request->inputs.items[0]) == 0 && strcmp(output, "-") != 0)
        return jitscope_cli_fail(
            EXIT_FAILURE,
            "error: %s: Input file name cannot be the same as the output file name! It would "
            "overwrite %s",
            jitscope_command_invocation(), output);
    return jitscope_replacing_check(output, JITSCOPE_FILE_OTHER, &request->inputs, &request->loader);
}

static int run(struct request *request) {
    request->format = request->json ? AS_JSON : request->format;
    int status = choose_cutoffs(request);
    if (!status)
        status = check_output(request);
    if (status || !request->inputs.count)
        return status ? status : show_program(request);
    if (request->format == AS_YAML)
        return jitscope_cli_fail(EXIT_FAILURE,
                                 "error: YAML output is not supported for %s profiles; use --json",
                                 request->sample.is_chosen ? "sample" : "instr");
    if (request->show.all_functions && request->show.filter)
        jitscope_loader_warn("-function argument ignored: showing all functions");
    if (request->sample.is_chosen)
        return show_samples(request);
    status = jitscope_loader_open(&request->loader);
    if (status)
        return status;
    request->show.profile = jitscope_loader_read(&request->loader, request->inputs.items[0]);
    return request->show.profile ? print(request) : EXIT_FAILURE;
}

static int show_main(int count, char **operands) {
    jitscope_heap_prefer_huge_pages();
    settings.inputs = (jitscope_words){.items = (const char **)operands, .count = count};
    int status = run(&settings);
    jitscope_profsummary_free(&settings.show.summary);
    jitscope_profile_destroy(settings.show.profile);
    jitscope_sample_names_free(&settings.sample.names);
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
    .description =
        "Describes a raw, indexed, text or sample profile; or, with --debug-info and no profile, the "
        "counters of a program.",
    .dialect = JITSCOPE_DIALECT_LLVM,
    JITSCOPE_OPTIONS(options),
    .operands = {JITSCOPE_OPERANDS_FILES, 0, 1,
                 "show takes one profile; see `jitscope profdata show --help`"},
    .run = show_main,
};
