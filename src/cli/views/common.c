#include "cli/views/common.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "format/file_guard.h"
#include "profiler/report/lookup.h"

enum { ROWS_ON_A_TERMINAL = 40 };

/* Whoever types `-o page.html` does not expect plain text in it. */
static int check_extension(const struct jitscope_request *request) {
    const char *dot = strrchr(request->output, '.');
    for (const char *const *name = request->formats + JITSCOPE_FORMAT_JSON; dot && *name; name++)
        if (strcasecmp(dot + 1, *name) == 0)
            return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "%s would hold plain text; add --format %s",
                                     request->output, *name);
    return 0;
}

static bool is_sent_on(enum jitscope_format format) {
    return format >= JITSCOPE_FORMAT_HTML;
}

static bool folds(const struct jitscope_request *request) {
    return request->folds_dependencies || request->folded.count;
}

static enum jitscope_viewpoint view_of(const struct jitscope_request *request) {
    if (request->wants_machine)
        return JITSCOPE_VIEW_MACHINE;
    if (request->has_view || folds(request))
        return JITSCOPE_VIEW_PROGRAM;
    bool is_for_people = request->format == JITSCOPE_FORMAT_TEXT || request->format == JITSCOPE_FORMAT_HTML;
    return is_for_people ? JITSCOPE_VIEW_FITTING : JITSCOPE_VIEW_MACHINE;
}

static jitscope_filter_words borrow(jitscope_words words) {
    return (jitscope_filter_words){.items = words.items, .count = words.count};
}

static struct jitscope_filter filter_of(const struct jitscope_request *request) {
    return (struct jitscope_filter){
        .view = view_of(request),
        .folding = {request->folds_dependencies,
                    {.items = request->folded.items, .count = request->folded.count}},
        .names = borrow(request->names),
        .paths = borrow(request->paths),
        .packages = borrow(request->packages),
        .threads = borrow(request->threads),
        .from = (uint64_t)round(request->from * JITSCOPE_SECOND),
        .to = (uint64_t)round(request->to * JITSCOPE_SECOND),
        .keeps_idle = request->wants_idle,
    };
}

static bool asks_for(const struct jitscope_request *request, enum jitscope_time time) {
    return request->has_time && request->time == time;
}

int jitscope_views_begin(struct jitscope_request *request) {
    /* A closed pipe ends the command quietly, even if whoever started it ignores the signal. */
    signal(SIGPIPE, SIG_DFL);
    request->output = request->output ? request->output : "-";
    request->filter = filter_of(request);
    if (request->has_to && request->filter.to <= request->filter.from)
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "--to must be later than %s",
                                 request->filter.to ? "--from" : "0");
    if (request->wants_idle && asks_for(request, JITSCOPE_TIME_CPU))
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "--idle is for --time wall");
    if (request->wants_machine && folds(request))
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE,
                                 "--fold and --fold-dependencies are for --view program");
    if (request->wants_run_time_data && !is_sent_on(request->format))
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE,
                                 "text and json hide nothing, so they take no --run-time-data");
    return request->has_format ? 0 : check_extension(request);
}

size_t jitscope_views_limit(const struct jitscope_request *request, FILE *stream) {
    if (request->has_limit)
        return request->limit > 0 ? (size_t)ceil(request->limit) : SIZE_MAX;
    return request->format == JITSCOPE_FORMAT_TEXT && isatty(fileno(stream)) ? ROWS_ON_A_TERMINAL : SIZE_MAX;
}

int jitscope_views_open(struct jitscope_request *request, const char *path, unsigned flags,
                        struct jitscope_opened *opened_out) {
    struct jitscope_error error;
    struct jitscope_recording *recording;
    if (jitscope_views_add_input(request, path))
        return EXIT_FAILURE;
    if (asks_for(request, JITSCOPE_TIME_CPU))
        flags |= JITSCOPE_LOAD_CPU_TIME;
    if (jitscope_recording_load(path, flags, &error, &recording) < 0)
        return jitscope_cli_fail(EXIT_FAILURE, "%s", error.message);
    if (!recording->is_wall && (asks_for(request, JITSCOPE_TIME_WALL) || request->wants_idle)) {
        jitscope_recording_free(recording);
        return jitscope_cli_fail(EXIT_FAILURE,
                                 "%s holds no waits, which %s needs; record with `jitscope run --wall` or "
                                 "`jitscope attach --wall`",
                                 path, request->wants_idle ? "--idle" : "--time wall");
    }
    for (size_t i = 0; i < recording->source_files.count; i++) {
        if (jitscope_output_check_input(request->output, recording->source_files.items[i].path, &error) < 0) {
            jitscope_recording_free(recording);
            return jitscope_cli_fail(EXIT_FAILURE, "%s", error.message);
        }
    }
    return jitscope_views_select(request, recording, opened_out);
}

int jitscope_views_select(const struct jitscope_request *request, struct jitscope_recording *recording,
                          struct jitscope_opened *opened_out) {
    struct jitscope_error error;
    if (jitscope_selection_make(recording, &request->filter, &error, &opened_out->selection) < 0) {
        jitscope_recording_free(recording);
        return jitscope_cli_fail(EXIT_FAILURE, "%s", error.message);
    }
    opened_out->recording = recording;
    return 0;
}

void jitscope_views_close(struct jitscope_opened *opened) {
    jitscope_selection_free(&opened->selection);
    jitscope_recording_free(opened->recording);
}

int jitscope_views_add_input(struct jitscope_request *request, const char *path) {
    struct jitscope_error error;
    if (jitscope_output_check_input(request->output, path, &error) < 0)
        return jitscope_cli_fail(EXIT_FAILURE, "%s", error.message);
    struct stat status;
    if (stat(path, &status) == 0)
        jitscope_readers_narrow(&request->readers, &status);
    return 0;
}

bool jitscope_views_must_redact(const struct jitscope_request *request) {
    return is_sent_on(request->format) && !request->wants_run_time_data;
}

int jitscope_views_find_function(struct jitscope_selection *selection, const char *query,
                                 uint32_t *function_out) {
    struct jitscope_error error;
    int result = jitscope_lookup_function(selection->recording, query, &error, function_out);
    if (result == 0)
        result = jitscope_selection_reveal(selection, *function_out, &error);
    if (result < 0)
        jitscope_cli_say("%s", error.message);
    if (result == -ENOTUNIQ)
        jitscope_lookup_list_matches(selection->recording, query, stderr);
    return result < 0 ? EXIT_FAILURE : 0;
}

int jitscope_views_begin_output(const struct jitscope_request *request, struct jitscope_output *output_out) {
    struct jitscope_error error;
    unsigned replaceable = request->format == JITSCOPE_FORMAT_LLVM_SAMPLE ? JITSCOPE_FILE_TEXT_SAMPLE_PROFILE
                                                                          : JITSCOPE_FILE_OTHER;
    if (jitscope_output_check_kind(request->output, replaceable, &error) < 0 ||
        jitscope_output_open_for(request->output, &request->readers, &error, output_out) < 0)
        return jitscope_cli_fail(EXIT_FAILURE, "%s", error.message);
    bool unreadable = request->format == JITSCOPE_FORMAT_PPROF || request->format == JITSCOPE_FORMAT_HTML;
    if (unreadable && isatty(fileno(output_out->stream))) {
        jitscope_output_abandon(output_out);
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE,
                                 "--format %s is not for a terminal; name a file with -o",
                                 request->formats[request->format]);
    }
    /* An empty file was made by the shell for this output. Any other is a log, and not ours to change. */
    struct stat status;
    int fd = fileno(output_out->stream);
    if (is_sent_on(request->format) && fstat(fd, &status) == 0 && status.st_size == 0)
        jitscope_readers_apply(&request->readers, fd);
    return 0;
}

int jitscope_views_end_output(struct jitscope_output *output) {
    struct jitscope_error error;
    return jitscope_output_commit(output, &error) < 0 ? jitscope_cli_fail(EXIT_FAILURE, "%s", error.message)
                                                      : 0;
}
