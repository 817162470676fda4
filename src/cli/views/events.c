#include "profiler/report/events.h"
#include "cli/views/common.h"
#include "profiler/session/jitdump_file.h"

static const char *const formats[] = {"text", "json", NULL};

static struct jitscope_request request = {.formats = formats, .wants_machine = true};
static bool brief;

static const struct jitscope_option options[] = {
    {"brief", NULL, "one line for each event", .on = &brief},
    {"name", "TEXT", "only functions whose names hold TEXT; can be repeated", .list = &request.names},
    JITSCOPE_TIME_OPTIONS(request),
    JITSCOPE_OUTPUT_OPTIONS(request, formats, "text unless another is named"),
};

static int open_events(const char *path, unsigned flags, struct jitscope_opened *opened_out) {
    if (!jitscope_jitdump_file_probe(path))
        return jitscope_views_open(&request, path, flags, opened_out);
    struct jitscope_error error;
    struct jitscope_recording *recording;
    if (jitscope_views_add_input(&request, path))
        return EXIT_FAILURE;
    if (jitscope_jitdump_file_load(path, flags, &error, &recording) < 0)
        return jitscope_cli_fail(EXIT_FAILURE, "%s", error.message);
    return jitscope_views_select(&request, recording, opened_out);
}

static int run(int count, char **operands) {
    int status = jitscope_views_begin(&request);
    if (status)
        return status;
    const char *path = count ? operands[0] : JITSCOPE_DEFAULT_RECORDING;
    struct jitscope_opened opened;
    status = open_events(path,
                         JITSCOPE_LOAD_EVENTS | JITSCOPE_LOAD_NO_CACHE | JITSCOPE_LOAD_CPU_TIME |
                             (brief ? 0 : JITSCOPE_LOAD_ALL_DETAILS),
                         &opened);
    if (status)
        return status;
    struct jitscope_output output;
    status = jitscope_views_begin_output(&request, &output);
    if (status == 0) {
        if (request.format == JITSCOPE_FORMAT_JSON)
            jitscope_events_write_json(&opened.selection, brief, output.stream);
        else
            jitscope_events_write_text(&opened.selection, brief, output.stream);
        status = jitscope_views_end_output(&output);
    }
    jitscope_views_close(&opened);
    return status;
}

const struct jitscope_command jitscope_events_command = {
    .name = "jitscope events",
    .usage = "[FILE] [OPTIONS]",
    .summary = "list the code events of a recording or a jitdump",
    .description =
        "Lists the code that was loaded, moved and unloaded, with line tables and the sections of whole "
        "objects. FILE is a recording or a jitdump.",
    JITSCOPE_OPTIONS(options),
    .operands = {JITSCOPE_OPERANDS_FILES, .most = 1},
    .run = run,
};
