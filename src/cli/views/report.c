#include "base/heap.h"
#include "cli/views/common.h"
#include "profiler/report/describe.h"
#include "profiler/report/feedback/feedback.h"
#include "profiler/report/redaction.h"
#include "profiler/report/sources.h"
#include "profiler/report/views.h"

#define TEXT_TREE_LEAST_PERCENT 0.5

enum shape { SHAPE_TABLE, SHAPE_TREE, SHAPE_RECOMPILED };

static const char *const formats[] = {"text",  "json",       "html",        "folded",
                                      "pprof", "speedscope", "llvm-sample", NULL};

static struct jitscope_request request = {.formats = formats};

static struct {
    struct jitscope_view view;
    bool tree, recompiled, has_least_percent;
    jitscope_words callers, callees, binaries;
    const char *profdata;
} settings = {.view.root = JITSCOPE_NONE};

static const struct jitscope_option options[] = {
    JITSCOPE_OUTPUT_OPTIONS(request, formats, "text unless another is named"),
    JITSCOPE_VIEW_OPTIONS(request),
    {.heading = "Tables, as text or json"},
    {"by", NULL, "a row for each of these", JITSCOPE_CHOICES("function", "line", "file", "module", "thread"),
     .choice = &settings.view.grouping},
    {"sort", NULL, "time in the row itself, or with all that it calls", JITSCOPE_CHOICES("self", "total"),
     .on = &settings.view.by_total},
    JITSCOPE_LIMIT_OPTION(request),
    {"split", NULL, "split each function by tier and compilation", .on = &settings.view.split},
    {"recompiled", NULL, "list the functions that were compiled over and over", .on = &settings.recompiled},
    {.heading = "Trees, as text or json"},
    {"tree", NULL, "the call tree", .on = &settings.tree},
    {"inverted", NULL, "the call tree from the hot functions to their callers",
     .on = &settings.view.inverted},
    {"callers", "FUNCTION", "who calls FUNCTION (NAME, or NAME@FILE:LINE)", .list = &settings.callers},
    {"callees", "FUNCTION", "what FUNCTION calls", .list = &settings.callees},
    {"min-share", "PERCENT", "leave out smaller branches; 0.5 in text", .real = &settings.view.least_percent,
     .given = &settings.has_least_percent},
    {.heading = "Filters, for every format"},
    {"name", "TEXT", "functions whose names hold TEXT, and stacks through them; can be repeated",
     .list = &request.names},
    JITSCOPE_PLACE_OPTIONS(request),
    JITSCOPE_THREAD_OPTION(request),
    JITSCOPE_TIME_OPTIONS(request),
    JITSCOPE_WALL_OPTIONS(request),
    {.heading = "Also"},
    {"profdata", JITSCOPE_FILE, "show entry counts, call targets and sizes from FILE",
     .text = &settings.profdata},
    {"run-time-data", NULL,
     "keep the program's arguments and regular expressions in html, folded, pprof and speedscope output",
     .on = &request.wants_run_time_data},
    {"no-source", NULL, "leave source text out of the html page", .on = &settings.view.no_source},
    {"source-dir", JITSCOPE_FOLDER, "also look here for the page's source files",
     .text = &settings.view.source_folder},
    {"binary", JITSCOPE_FILE, "in llvm-sample output, only this program or library; can be repeated",
     .list = &settings.binaries},
};

/* The function that a tree starts from, or NULL. */
static const char *root_name(void) {
    return settings.callers.count   ? settings.callers.items[0]
           : settings.callees.count ? settings.callees.items[0]
                                    : NULL;
}

static enum shape chosen_shape(void) {
    if (settings.tree || settings.view.inverted || root_name())
        return SHAPE_TREE;
    return settings.recompiled ? SHAPE_RECOMPILED : SHAPE_TABLE;
}

/* An option that would have no effect is refused, so that nobody takes the output for what they asked. */
static const char *find_conflict(void) {
    enum shape shape = chosen_shape();
    const struct jitscope_view *view = &settings.view;
    bool has_rows = request.format <= JITSCOPE_FORMAT_JSON;
    bool is_table = has_rows && shape == SHAPE_TABLE;
    if ((settings.recompiled && shape != SHAPE_RECOMPILED) ||
        settings.callers.count + settings.callees.count > 1)
        return "choose one of --tree, --callers, --callees and --recompiled";
    if (!has_rows && shape != SHAPE_TABLE)
        return "trees and --recompiled are for --format text or json";
    if (!is_table && (view->grouping != JITSCOPE_BY_FUNCTION || view->by_total))
        return "--by and --sort are for the table, in --format text or json";
    if (view->split && (!is_table || view->grouping != JITSCOPE_BY_FUNCTION))
        return "--split is for the table of functions, in --format text or json";
    if (request.has_limit && (!has_rows || shape == SHAPE_TREE))
        return "--limit is for tables; a tree takes --min-share";
    if (settings.has_least_percent && shape != SHAPE_TREE)
        return "--min-share is for --tree, --inverted, --callers and --callees";
    if (settings.callees.count && view->inverted)
        return "--callees cannot be inverted; --callers shows who calls a function";
    if ((view->no_source || view->source_folder) && request.format != JITSCOPE_FORMAT_HTML)
        return "--no-source and --source-dir are for --format html";
    bool lists_functions = is_table && view->grouping == JITSCOPE_BY_FUNCTION;
    if (settings.profdata && !lists_functions && request.format != JITSCOPE_FORMAT_HTML)
        return "--profdata is for the table of functions and for --format html";
    bool is_for_compiler = request.format == JITSCOPE_FORMAT_LLVM_SAMPLE;
    if (settings.binaries.count && !is_for_compiler)
        return "--binary is for --format llvm-sample";
    if (is_for_compiler && (request.filter.view != JITSCOPE_VIEW_MACHINE || request.wants_run_time_data ||
                            request.wants_idle || (request.has_time && request.time == JITSCOPE_TIME_WALL)))
        return "--format llvm-sample counts the machine code that ran, so it takes no --view program, "
               "--fold, --time wall, --idle or --run-time-data";
    return NULL;
}

static jitscope_view_writer *writer_of(enum jitscope_format format, enum shape shape) {
    static jitscope_view_writer *const writers[JITSCOPE_FORMAT_SPEEDSCOPE + 1][SHAPE_RECOMPILED + 1] = {
        [JITSCOPE_FORMAT_TEXT] = {jitscope_view_table_text, jitscope_view_tree_text,
                                  jitscope_view_recompiled_text},
        [JITSCOPE_FORMAT_JSON] = {jitscope_view_table_json, jitscope_view_tree_json,
                                  jitscope_view_recompiled_json},
        [JITSCOPE_FORMAT_HTML] = {jitscope_view_page},
        [JITSCOPE_FORMAT_FOLDED] = {jitscope_view_folded},
        [JITSCOPE_FORMAT_PPROF] = {jitscope_view_pprof},
        [JITSCOPE_FORMAT_SPEEDSCOPE] = {jitscope_view_speedscope},
    };
    return writers[format][shape];
}

/* For the formats that have no place where a reader would see them. */
static void say_notes(const struct jitscope_selection *selection) {
    char *idle = jitscope_describe_idle(selection);
    if (idle)
        jitscope_cli_say("note: %s", idle);
    free(idle);
    for (size_t i = 0; i < selection->recording->notes.count; i++)
        jitscope_cli_say("note: %s", selection->recording->notes.items[i]);
}

static int write_report(struct jitscope_opened *opened, const struct jitscope_counts *counts) {
    struct jitscope_view view = settings.view;
    view.inverted |= settings.callers.count > 0;
    if (root_name() && jitscope_views_find_function(&opened->selection, root_name(), &view.root))
        return EXIT_FAILURE;
    struct jitscope_output output;
    int status = jitscope_views_begin_output(&request, &output);
    if (status)
        return status;
    if (jitscope_views_must_redact(&request))
        jitscope_redaction_apply(opened->recording, &(unsigned){0});
    view.selection = &opened->selection;
    view.counts = counts;
    view.stream = output.stream;
    view.limit = jitscope_views_limit(&request, output.stream);
    if (!settings.has_least_percent && request.format == JITSCOPE_FORMAT_TEXT)
        view.least_percent = TEXT_TREE_LEAST_PERCENT;
    writer_of(request.format, chosen_shape())(&view);
    if (request.format > JITSCOPE_FORMAT_HTML)
        say_notes(&opened->selection);
    return jitscope_views_end_output(&output);
}

static int write_text(const struct jitscope_selection *selection, const struct jitscope_buffer *text) {
    struct jitscope_output output;
    int status = jitscope_views_begin_output(&request, &output);
    if (status)
        return status;
    fwrite(text->data, 1, text->size, output.stream);
    say_notes(selection);
    return jitscope_views_end_output(&output);
}

static int write_sample_profile(struct jitscope_opened *opened) {
    struct jitscope_error error;
    struct jitscope_buffer text = {0};
    jitscope_filter_words binaries = {.items = settings.binaries.items, .count = settings.binaries.count};
    int status = jitscope_feedback_write(opened->recording, &opened->selection, binaries, &error, &text) < 0
                     ? jitscope_cli_fail(EXIT_FAILURE, "%s", error.message)
                     : write_text(&opened->selection, &text);
    jitscope_buffer_free(&text);
    return status;
}

static int load_counts(const char *path, struct jitscope_recording *recording,
                       struct jitscope_counts *counts_out) {
    struct jitscope_error error;
    if (jitscope_views_add_input(&request, path))
        return EXIT_FAILURE;
    if (jitscope_counts_load(path, recording, &error, counts_out) < 0)
        return jitscope_cli_fail(EXIT_FAILURE, "%s", error.message);
    return 0;
}

static int run(int count, char **operands) {
    int status = jitscope_views_begin(&request);
    if (status)
        return status;
    const char *conflict = find_conflict();
    if (conflict)
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "%s", conflict);
    request.filter.keeps_idle |= settings.view.grouping == JITSCOPE_BY_THREAD;
    if (settings.recompiled && request.filter.view == JITSCOPE_VIEW_FITTING)
        request.filter.view = JITSCOPE_VIEW_MACHINE;
    /* The arrays of a tree or an export keep growing, and would leave holes in that heap. */
    if (request.format <= JITSCOPE_FORMAT_JSON && chosen_shape() != SHAPE_TREE)
        jitscope_heap_prefer_huge_pages();
    const char *path = count ? operands[0] : JITSCOPE_DEFAULT_RECORDING;
    struct jitscope_opened opened;
    bool is_for_compiler = request.format == JITSCOPE_FORMAT_LLVM_SAMPLE;
    unsigned flags = is_for_compiler ? JITSCOPE_LOAD_BRANCHES | JITSCOPE_LOAD_CPU_TIME : 0;
    status = jitscope_views_open(&request, path, flags, &opened);
    if (status)
        return status;
    struct jitscope_counts counts = {0};
    struct jitscope_error error;
    if (jitscope_sources_check_output(opened.recording, settings.view.source_folder, request.output, &error) <
        0)
        status = jitscope_cli_fail(EXIT_FAILURE, "%s", error.message);
    else if (settings.profdata)
        status = load_counts(settings.profdata, opened.recording, &counts);
    if (status == 0)
        status = is_for_compiler ? write_sample_profile(&opened) : write_report(&opened, &counts);
    jitscope_counts_free(&counts);
    jitscope_views_close(&opened);
    return status;
}

const struct jitscope_command jitscope_report_command = {
    .name = "jitscope report",
    .usage = "[FILE] [OPTIONS]",
    .summary = "show where the time went",
    .description =
        "Shows where the time went in a recording (" JITSCOPE_DEFAULT_RECORDING " unless another is named).",
    JITSCOPE_OPTIONS(options),
    .operands = {JITSCOPE_OPERANDS_FILES, .most = 1},
    .run = run,
};
