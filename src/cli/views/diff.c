#include "profiler/report/diff.h"
#include "cli/views/common.h"
#include "profiler/report/redaction.h"

static const char help[] =
    "usage: jitscope diff OLD NEW [OPTIONS]\n"
    "\n"
    "Compares the CPU time of each function in two recordings, and marks the changes\n"
    "that are too small to tell from sampling noise.\n"
    "\n"
    "  --shares            compare shares of each run, for runs that did unequal work\n"
    "  --sort self|total   time in the function itself, or with all that it calls\n"
    "  --limit ROWS        40 on a terminal, otherwise all; 0 for all\n"
    "  --thread ID|NAME    only this thread; can be repeated\n"
    "  --from SECONDS      from this time after each start\n"
    "  --to SECONDS        up to this time\n"
    "  --format FORMAT     text, json, or html for a differential flame graph\n"
    "  --run-time-data     keep arguments and regular expressions in the html\n"
    "  -o, --output FILE   write to FILE instead of standard output\n";

enum { SHARES = JITSCOPE_OPTION_OWN, SORT };

static const struct option options[] = {
    JITSCOPE_OUTPUT_OPTIONS,
    JITSCOPE_TIME_OPTIONS,
    {"thread", required_argument, NULL, JITSCOPE_OPTION_THREAD},
    {"limit", required_argument, NULL, JITSCOPE_OPTION_LIMIT},
    {"run-time-data", no_argument, NULL, JITSCOPE_OPTION_RUN_TIME_DATA},
    {"shares", no_argument, NULL, SHARES},
    {"sort", required_argument, NULL, SORT},
    {0},
};

struct settings {
    bool by_share;
    bool by_total;
};

static int take_option(void *context, int option, const char *value) {
    struct settings *settings = context;
    if (option == SORT)
        return jitscope_views_order(value, &settings->by_total);
    settings->by_share = true;
    return 0;
}

static int compare(const struct jitscope_request *request, const struct settings *settings,
                   const struct jitscope_opened *old, const struct jitscope_opened *new) {
    const struct jitscope_recording *untimed =
        old->recording->frequency > 0 ? new->recording : old->recording;
    if (untimed->frequency == 0 && !settings->by_share)
        return jitscope_cli_fail(EXIT_FAILURE, "samples of %s give no CPU time to compare; use --shares",
                                 untimed->sampler);
    struct jitscope_output output;
    int status = jitscope_views_begin_output(request, &output);
    if (status)
        return status;
    struct jitscope_comparison comparison =
        jitscope_comparison_make(&old->selection, &new->selection, settings->by_share);
    if (jitscope_views_must_redact(request)) {
        unsigned pattern_count = 0;
        jitscope_redaction_apply(new->recording, &pattern_count);
        jitscope_redaction_apply(old->recording, &pattern_count);
    }
    size_t limit = jitscope_views_limit(request, output.stream);
    if (request->format == JITSCOPE_FORMAT_HTML)
        jitscope_diff_write_page(&comparison, output.stream);
    else if (request->format == JITSCOPE_FORMAT_JSON)
        jitscope_diff_write_json(&comparison, settings->by_total, limit, output.stream);
    else
        jitscope_diff_write_text(&comparison, settings->by_total, limit, output.stream);
    jitscope_comparison_free(&comparison);
    return jitscope_views_end_output(&output);
}

static int run(struct jitscope_request *request, void *context) {
    const struct settings *settings = context;
    if (request->format == JITSCOPE_FORMAT_HTML && (request->has_limit || settings->by_total))
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "--limit and --sort are for --format text or json");
    struct jitscope_opened old, new;
    int status = jitscope_views_open(request, request->operands[0], 0, &old);
    if (status)
        return status;
    status = jitscope_views_open(request, request->operands[1], 0, &new);
    if (status == 0) {
        status = compare(request, settings, &old, &new);
        jitscope_views_close(&new);
    }
    jitscope_views_close(&old);
    return status;
}

int jitscope_command_diff(int argc, char **argv) {
    static const struct jitscope_view_command command = {help,        options, JITSCOPE_FORMAT_HTML, 2, 2,
                                                         take_option, run};
    return jitscope_views_main(&command, &(struct settings){0}, argc, argv);
}
