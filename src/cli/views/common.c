#include "cli/views/common.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/must.h"
#include "format/file_guard.h"
#include "profiler/report/lookup.h"

enum { ROWS_ON_A_TERMINAL = 40 };

/* Above any real time in seconds or count of rows, and small enough to be held in nanoseconds. */
#define LARGEST_NUMBER 1e10

static const char *const format_names[] = {"text", "json", "html", "folded", "pprof", "speedscope"};

int jitscope_views_choose(const char *option, const char *value, const char *const *words, size_t word_count,
                          int *index_out) {
    for (size_t i = 0; i < word_count; i++) {
        if (strcasecmp(value, words[i]) == 0) {
            *index_out = (int)i;
            return 0;
        }
    }
    struct jitscope_buffer list = {0};
    for (size_t i = 0; i < word_count; i++)
        jitscope_buffer_printf(&list, "%s%s", i == 0 ? "" : i + 1 < word_count ? ", " : " or ", words[i]);
    jitscope_cli_say("%s takes %s, not `%s`", option, (const char *)jitscope_must_have(list.data), value);
    jitscope_buffer_free(&list);
    return JITSCOPE_EXIT_USAGE;
}

int jitscope_views_order(const char *value, bool *by_total_out) {
    static const char *const orders[] = {"self", "total"};
    int choice = 0;
    int status = jitscope_views_choose("--sort", value, orders, JITSCOPE_COUNT_OF(orders), &choice);
    *by_total_out = choice;
    return status;
}

int jitscope_views_number(const char *option, const char *value, double *number_out) {
    char *end;
    *number_out = strtod(value, &end);
    if (end == value || *end || !(*number_out >= 0 && *number_out <= LARGEST_NUMBER))
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "%s takes a plain number from 0 up, not `%s`", option,
                                 value);
    return 0;
}

int jitscope_views_source_folder(const char *value, const char **folder_out) {
    struct stat status;
    if (stat(value, &status) < 0 || !S_ISDIR(status.st_mode))
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE,
                                 "--source-dir takes a folder, and there is none at `%s`", value);
    *folder_out = value;
    return 0;
}

static int take_time(const char *option, const char *value, uint64_t *time_out) {
    double seconds;
    int status = jitscope_views_number(option, value, &seconds);
    if (status == 0)
        *time_out = (uint64_t)round(seconds * JITSCOPE_SECOND);
    return status;
}

static int take_end_time(struct jitscope_filter *filter, const char *value) {
    int status = take_time("--to", value, &filter->to);
    return status || filter->to ? status
                                : jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "--to must be later than 0");
}

static int take_limit(struct jitscope_request *request, const char *value) {
    double rows;
    int status = jitscope_views_number("--limit", value, &rows);
    request->has_limit = true;
    request->limit = status == 0 && rows > 0 ? (size_t)ceil(rows) : SIZE_MAX;
    return status;
}

static int take_option(const struct jitscope_view_command *command, struct jitscope_request *request,
                       void *settings, int option) {
    int format = 0, status;
    switch (option) {
    case 'o':
        request->output = optarg;
        return 0;
    case JITSCOPE_OPTION_FORMAT:
        status = jitscope_views_choose("--format", optarg, format_names, command->last_format + 1, &format);
        request->has_format = true;
        request->format = (enum jitscope_format)format;
        return status;
    case JITSCOPE_OPTION_NAME:
        JITSCOPE_MUST_APPEND(&request->filter.names, optarg);
        return 0;
    case JITSCOPE_OPTION_THREAD:
        JITSCOPE_MUST_APPEND(&request->filter.threads, optarg);
        return 0;
    case JITSCOPE_OPTION_FROM:
        return take_time("--from", optarg, &request->filter.from);
    case JITSCOPE_OPTION_TO:
        return take_end_time(&request->filter, optarg);
    case JITSCOPE_OPTION_LIMIT:
        return take_limit(request, optarg);
    case JITSCOPE_OPTION_RUN_TIME_DATA:
        request->wants_run_time_data = true;
        return 0;
    default:
        return command->take_option(settings, option, optarg);
    }
}

/* Whoever types `-o page.html` does not expect plain text in it. */
static int check_extension(const struct jitscope_view_command *command, const char *output) {
    const char *dot = strrchr(output, '.');
    for (unsigned format = JITSCOPE_FORMAT_JSON; dot && format <= command->last_format; format++)
        if (strcasecmp(dot + 1, format_names[format]) == 0)
            return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "%s would hold plain text; add --format %s", output,
                                     format_names[format]);
    return 0;
}

static bool is_sent_on(enum jitscope_format format) {
    return format >= JITSCOPE_FORMAT_HTML;
}

static int parse_and_run(const struct jitscope_view_command *command, struct jitscope_request *request,
                         void *settings, int argc, char **argv) {
    for (int option; (option = getopt_long(argc, argv, ":ho:", command->options, NULL)) != -1;) {
        if (option == 'h')
            return fputs(command->help, stdout) < 0;
        if (option == '?' || option == ':')
            return jitscope_cli_bad_option(option, argv);
        int status = take_option(command, request, settings, option);
        if (status)
            return status;
    }
    request->operands = argv + optind;
    request->operand_count = argc - optind;
    if (request->operand_count < command->least_operands || request->operand_count > command->most_operands)
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "%.*s; see `jitscope %s --help`",
                                 (int)strcspn(command->help, "\n"), command->help, argv[0]);
    if (request->filter.to && request->filter.to <= request->filter.from)
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "--to must be later than --from");
    if (request->wants_run_time_data && !is_sent_on(request->format))
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE,
                                 "text and json hide nothing, so they take no --run-time-data");
    int status = request->has_format ? 0 : check_extension(command, request->output);
    return status ? status : command->run(request, settings);
}

int jitscope_views_main(const struct jitscope_view_command *command, void *settings, int argc, char **argv) {
    /* A closed pipe ends the command quietly, even if whoever started it ignores the signal. */
    signal(SIGPIPE, SIG_DFL);
    struct jitscope_request request = {.output = "-"};
    int status = parse_and_run(command, &request, settings, argc, argv);
    free(request.filter.names.items);
    free(request.filter.threads.items);
    return status;
}

size_t jitscope_views_limit(const struct jitscope_request *request, FILE *stream) {
    if (request->has_limit)
        return request->limit;
    return request->format == JITSCOPE_FORMAT_TEXT && isatty(fileno(stream)) ? ROWS_ON_A_TERMINAL : SIZE_MAX;
}

int jitscope_views_open(struct jitscope_request *request, const char *path, unsigned flags,
                        struct jitscope_opened *opened_out) {
    struct jitscope_error error;
    struct jitscope_recording *recording;
    if (jitscope_views_add_input(request, path))
        return EXIT_FAILURE;
    if (jitscope_recording_load(path, flags, &error, &recording) < 0)
        return jitscope_cli_fail(EXIT_FAILURE, "%s", error.message);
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

int jitscope_views_find_function(const struct jitscope_recording *recording, const char *query,
                                 uint32_t *function_out) {
    struct jitscope_error error;
    int result = jitscope_lookup_function(recording, query, &error, function_out);
    if (result < 0)
        jitscope_cli_say("%s", error.message);
    if (result == -ENOTUNIQ)
        jitscope_lookup_list_matches(recording, query, stderr);
    return result < 0 ? EXIT_FAILURE : 0;
}

int jitscope_views_begin_output(const struct jitscope_request *request, struct jitscope_output *output_out) {
    struct jitscope_error error;
    if (jitscope_output_check_kind(request->output, JITSCOPE_FILE_OTHER, &error) < 0 ||
        jitscope_output_open_for(request->output, &request->readers, &error, output_out) < 0)
        return jitscope_cli_fail(EXIT_FAILURE, "%s", error.message);
    bool unreadable = request->format == JITSCOPE_FORMAT_PPROF || request->format == JITSCOPE_FORMAT_HTML;
    if (unreadable && isatty(fileno(output_out->stream))) {
        jitscope_output_abandon(output_out);
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE,
                                 "--format %s is not for a terminal; name a file with -o",
                                 format_names[request->format]);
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
