#include "profiler/report/diff.h"
#include "cli/views/common.h"
#include "profiler/report/redaction.h"

static const char *const formats[] = {"text", "json", "html", NULL};

static struct jitscope_request request = {.formats = formats};

static struct {
    bool by_share;
    bool by_total;
} settings;

static const struct jitscope_option options[] = {
    {"shares", NULL, "compare shares of each run, for runs that did unequal work", .on = &settings.by_share},
    {"sort", NULL, "time in the function itself, or with all that it calls",
     JITSCOPE_CHOICES("self", "total"), .on = &settings.by_total},
    JITSCOPE_LIMIT_OPTION(request),
    JITSCOPE_VIEW_OPTIONS(request),
    JITSCOPE_THREAD_OPTION(request),
    JITSCOPE_TIME_OPTIONS(request),
    JITSCOPE_WALL_OPTIONS(request),
    {"run-time-data", NULL, "keep arguments and regular expressions in the html",
     .on = &request.wants_run_time_data},
    JITSCOPE_OUTPUT_OPTIONS(request, formats, "html is a differential flame graph"),
};

static int compare(const struct jitscope_opened *old, const struct jitscope_opened *new) {
    const struct jitscope_recording *untimed =
        old->recording->frequency > 0 ? new->recording : old->recording;
    if (untimed->frequency == 0 && !settings.by_share)
        return jitscope_cli_fail(EXIT_FAILURE, "samples of %s give no CPU time to compare; use --shares",
                                 untimed->sampler);
    struct jitscope_output output;
    int status = jitscope_views_begin_output(&request, &output);
    if (status)
        return status;
    struct jitscope_comparison comparison =
        jitscope_comparison_make(&old->selection, &new->selection, settings.by_share);
    if (jitscope_views_must_redact(&request)) {
        unsigned pattern_count = 0;
        jitscope_redaction_apply(new->recording, &pattern_count);
        jitscope_redaction_apply(old->recording, &pattern_count);
    }
    size_t limit = jitscope_views_limit(&request, output.stream);
    if (request.format == JITSCOPE_FORMAT_HTML)
        jitscope_diff_write_page(&comparison, output.stream);
    else if (request.format == JITSCOPE_FORMAT_JSON)
        jitscope_diff_write_json(&comparison, settings.by_total, limit, output.stream);
    else
        jitscope_diff_write_text(&comparison, settings.by_total, limit, output.stream);
    jitscope_comparison_free(&comparison);
    return jitscope_views_end_output(&output);
}

/* Unless both have waits, all that they have in common is CPU time. */
static int open_both(char **paths, struct jitscope_opened *old, struct jitscope_opened *new) {
    int status = jitscope_views_open(&request, paths[0], 0, old);
    if (status)
        return status;
    status =
        jitscope_views_open(&request, paths[1], old->recording->is_wall ? 0 : JITSCOPE_LOAD_CPU_TIME, new);
    if (status == 0 && old->recording->is_wall == new->recording->is_wall)
        return 0;
    jitscope_views_close(old);
    if (status == 0 && (status = jitscope_views_open(&request, paths[0], JITSCOPE_LOAD_CPU_TIME, old)))
        jitscope_views_close(new);
    return status;
}

static int run(int count, char **operands) {
    (void)count;
    int status = jitscope_views_begin(&request);
    if (status)
        return status;
    if (request.format == JITSCOPE_FORMAT_HTML && (request.has_limit || settings.by_total))
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "--limit and --sort are for --format text or json");
    struct jitscope_opened old, new;
    status = open_both(operands, &old, &new);
    if (status)
        return status;
    status = compare(&old, &new);
    jitscope_views_close(&new);
    jitscope_views_close(&old);
    return status;
}

const struct jitscope_command jitscope_diff_command = {
    .name = "jitscope diff",
    .usage = "OLD NEW [OPTIONS]",
    .summary = "compare two recordings",
    .description =
        "Compares the time of each function in two recordings, and marks the changes that are too small "
        "to tell from sampling noise. That is wall time if both were made with --wall, and otherwise CPU "
        "time.",
    JITSCOPE_OPTIONS(options),
    .operands = {JITSCOPE_OPERANDS_FILES, .least = 2, .most = 2},
    .run = run,
};
