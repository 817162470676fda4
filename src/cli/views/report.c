#include "cli/views/common.h"
#include "profiler/report/redaction.h"
#include "profiler/report/views.h"

#define TEXT_TREE_LEAST_PERCENT 0.5

static const char help[] =
    "usage: jitscope report [FILE] [OPTIONS]\n"
    "\n"
    "Shows where the time went in a recording (" JITSCOPE_DEFAULT_RECORDING " unless another is named).\n"
    "\n"
    "  --format FORMAT     text, json, html, folded, pprof or speedscope\n"
    "  -o, --output FILE   write to FILE instead of standard output\n"
    "\n"
    "Tables, as text or json:\n"
    "  --by WHAT           a row for each function, line, file, module or thread\n"
    "  --sort self|total   time in the row itself, or with all that it calls\n"
    "  --limit ROWS        40 on a terminal, otherwise all; 0 for all\n"
    "  --split             split each function by tier and compilation\n"
    "  --recompiled        list the functions that were compiled over and over\n"
    "\n"
    "Trees, as text or json:\n"
    "  --tree              the call tree\n"
    "  --inverted          the call tree from the hot functions to their callers\n"
    "  --callers FUNCTION  who calls FUNCTION (NAME, or NAME@FILE:LINE)\n"
    "  --callees FUNCTION  what FUNCTION calls\n"
    "  --min-share PERCENT leave out smaller branches; 0.5 in text\n"
    "\n"
    "Filters, for every format:\n"
    "  --name TEXT         functions whose names hold TEXT, and stacks through them\n"
    "  --thread ID|NAME    this thread; both options can be repeated\n"
    "  --from SECONDS      from this time after the start\n"
    "  --to SECONDS        up to this time\n"
    "\n"
    "Also:\n"
    "  --profdata FILE     show entry counts, call targets and sizes from FILE\n"
    "  --run-time-data     keep the program's arguments and regular expressions in\n"
    "                      html, folded, pprof and speedscope output\n"
    "  --no-source         leave source text out of the html page\n"
    "  --source-dir FOLDER also look here for the page's source files\n";

enum {
    BY = JITSCOPE_OPTION_OWN,
    SORT,
    SPLIT,
    RECOMPILED,
    TREE,
    INVERTED,
    CALLERS,
    CALLEES,
    MIN_SHARE,
    PROFDATA,
    NO_SOURCE,
    SOURCE_DIR
};

static const struct option options[] = {
    JITSCOPE_OUTPUT_OPTIONS,
    {"name", required_argument, NULL, JITSCOPE_OPTION_NAME},
    {"thread", required_argument, NULL, JITSCOPE_OPTION_THREAD},
    JITSCOPE_TIME_OPTIONS,
    {"limit", required_argument, NULL, JITSCOPE_OPTION_LIMIT},
    {"by", required_argument, NULL, BY},
    {"sort", required_argument, NULL, SORT},
    {"split", no_argument, NULL, SPLIT},
    {"recompiled", no_argument, NULL, RECOMPILED},
    {"tree", no_argument, NULL, TREE},
    {"inverted", no_argument, NULL, INVERTED},
    {"callers", required_argument, NULL, CALLERS},
    {"callees", required_argument, NULL, CALLEES},
    {"min-share", required_argument, NULL, MIN_SHARE},
    {"profdata", required_argument, NULL, PROFDATA},
    {"run-time-data", no_argument, NULL, JITSCOPE_OPTION_RUN_TIME_DATA},
    {"no-source", no_argument, NULL, NO_SOURCE},
    {"source-dir", required_argument, NULL, SOURCE_DIR},
    {0},
};

enum shape { SHAPE_TABLE, SHAPE_TREE, SHAPE_RECOMPILED };

struct settings {
    struct jitscope_view view;
    enum shape shape;
    const char *root;
    const char *profdata;
    bool has_least_percent;
    bool wants_callees;
};

static int take_shape(struct settings *settings, enum shape shape, const char *root, bool inverted) {
    bool two_roots = root && settings->root;
    if ((settings->shape != SHAPE_TABLE && settings->shape != shape) || two_roots)
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE,
                                 "choose one of --tree, --callers, --callees and --recompiled");
    settings->shape = shape;
    settings->root = root ? root : settings->root;
    settings->view.inverted |= inverted;
    return 0;
}

static int take_option(void *context, int option, const char *value) {
    static const char *const groupings[] = {"function", "line", "file", "module", "thread"};
    struct settings *settings = context;
    int choice = 0, status = 0;
    switch (option) {
    case BY:
        status = jitscope_views_choose("--by", value, groupings, JITSCOPE_COUNT_OF(groupings), &choice);
        settings->view.grouping = (enum jitscope_grouping)choice;
        return status;
    case SORT:
        return jitscope_views_order(value, &settings->view.by_total);
    case SPLIT:
        settings->view.split = true;
        return 0;
    case MIN_SHARE:
        settings->has_least_percent = true;
        return jitscope_views_number("--min-share", value, &settings->view.least_percent);
    case PROFDATA:
        settings->profdata = value;
        return 0;
    case NO_SOURCE:
        settings->view.no_source = true;
        return 0;
    case SOURCE_DIR:
        return jitscope_views_source_folder(value, &settings->view.source_folder);
    case RECOMPILED:
        return take_shape(settings, SHAPE_RECOMPILED, NULL, false);
    default:
        settings->wants_callees |= option == CALLEES;
        return take_shape(settings, SHAPE_TREE, value, option == INVERTED || option == CALLERS);
    }
}

/* An option that would have no effect is refused, so that nobody takes the output for what they asked. */
static const char *conflict_of(const struct jitscope_request *request, const struct settings *settings) {
    const struct jitscope_view *view = &settings->view;
    bool has_rows = request->format <= JITSCOPE_FORMAT_JSON;
    bool is_table = has_rows && settings->shape == SHAPE_TABLE;
    if (!has_rows && settings->shape != SHAPE_TABLE)
        return "trees and --recompiled are for --format text or json";
    if (!is_table && (view->grouping != JITSCOPE_BY_FUNCTION || view->by_total))
        return "--by and --sort are for the table, in --format text or json";
    if (view->split && (!is_table || view->grouping != JITSCOPE_BY_FUNCTION))
        return "--split is for the table of functions, in --format text or json";
    if (request->has_limit && (!has_rows || settings->shape == SHAPE_TREE))
        return "--limit is for tables; a tree takes --min-share";
    if (settings->has_least_percent && settings->shape != SHAPE_TREE)
        return "--min-share is for --tree, --inverted, --callers and --callees";
    if (settings->wants_callees && view->inverted)
        return "--callees cannot be inverted; --callers shows who calls a function";
    if ((view->no_source || view->source_folder) && request->format != JITSCOPE_FORMAT_HTML)
        return "--no-source and --source-dir are for --format html";
    bool lists_functions = is_table && view->grouping == JITSCOPE_BY_FUNCTION;
    if (settings->profdata && !lists_functions && request->format != JITSCOPE_FORMAT_HTML)
        return "--profdata is for the table of functions and for --format html";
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

static int write_report(const struct jitscope_request *request, const struct settings *settings,
                        const struct jitscope_opened *opened) {
    struct jitscope_view view = settings->view;
    if (settings->root && jitscope_views_find_function(opened->recording, settings->root, &view.root))
        return EXIT_FAILURE;
    struct jitscope_output output;
    int status = jitscope_views_begin_output(request, &output);
    if (status)
        return status;
    if (jitscope_views_must_redact(request))
        jitscope_redaction_apply(opened->recording, &(unsigned){0});
    view.selection = &opened->selection;
    view.stream = output.stream;
    view.limit = jitscope_views_limit(request, output.stream);
    if (!settings->has_least_percent && request->format == JITSCOPE_FORMAT_TEXT)
        view.least_percent = TEXT_TREE_LEAST_PERCENT;
    writer_of(request->format, settings->shape)(&view);

    bool shows_notes = request->format <= JITSCOPE_FORMAT_HTML;
    for (size_t i = 0; !shows_notes && i < opened->recording->notes.count; i++)
        jitscope_cli_say("note: %s", opened->recording->notes.items[i]);
    return jitscope_views_end_output(&output);
}

static int load_counts(struct jitscope_request *request, const char *path,
                       struct jitscope_recording *recording, struct jitscope_counts *counts_out) {
    struct jitscope_error error;
    if (jitscope_views_add_input(request, path))
        return EXIT_FAILURE;
    if (jitscope_counts_load(path, recording, &error, counts_out) < 0)
        return jitscope_cli_fail(EXIT_FAILURE, "%s", error.message);
    return 0;
}

static int run(struct jitscope_request *request, void *context) {
    struct settings *settings = context;
    const char *conflict = conflict_of(request, settings);
    if (conflict)
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "%s", conflict);
    const char *path = request->operand_count ? request->operands[0] : JITSCOPE_DEFAULT_RECORDING;
    struct jitscope_opened opened;
    int status = jitscope_views_open(request, path, 0, &opened);
    if (status)
        return status;
    struct jitscope_counts counts = {0};
    settings->view.counts = &counts;
    if (settings->profdata)
        status = load_counts(request, settings->profdata, opened.recording, &counts);
    if (status == 0)
        status = write_report(request, settings, &opened);
    jitscope_counts_free(&counts);
    jitscope_views_close(&opened);
    return status;
}

int jitscope_command_report(int argc, char **argv) {
    static const struct jitscope_view_command command = {
        help, options, JITSCOPE_FORMAT_SPEEDSCOPE, 0, 1, take_option, run};
    struct settings settings = {.view.root = JITSCOPE_NONE};
    return jitscope_views_main(&command, &settings, argc, argv);
}
