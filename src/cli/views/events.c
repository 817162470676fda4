#include "profiler/report/events.h"
#include "cli/views/common.h"
#include "profiler/session/jitdump_file.h"

static const char help[] = "usage: jitscope events [FILE] [OPTIONS]\n"
                           "\n"
                           "Lists the code that was loaded, moved and unloaded, with line tables and the\n"
                           "sections of whole objects. FILE is a recording or a jitdump.\n"
                           "\n"
                           "  --brief             one line for each event\n"
                           "  --name TEXT         only functions whose names hold TEXT; can be repeated\n"
                           "  --from SECONDS      from this time after the start\n"
                           "  --to SECONDS        up to this time\n"
                           "  --format text|json\n"
                           "  -o, --output FILE   write to FILE instead of standard output\n";

static const struct option options[] = {
    JITSCOPE_OUTPUT_OPTIONS,
    JITSCOPE_TIME_OPTIONS,
    {"name", required_argument, NULL, JITSCOPE_OPTION_NAME},
    {"brief", no_argument, NULL, JITSCOPE_OPTION_OWN},
    {0},
};

static int take_brief(void *brief, int option, const char *value) {
    (void)option;
    (void)value;
    *(bool *)brief = true;
    return 0;
}

static int open_events(struct jitscope_request *request, const char *path, unsigned flags,
                       struct jitscope_opened *opened_out) {
    if (!jitscope_jitdump_file_probe(path))
        return jitscope_views_open(request, path, flags, opened_out);
    struct jitscope_error error;
    struct jitscope_recording *recording;
    if (jitscope_views_add_input(request, path))
        return EXIT_FAILURE;
    if (jitscope_jitdump_file_load(path, flags, &error, &recording) < 0)
        return jitscope_cli_fail(EXIT_FAILURE, "%s", error.message);
    return jitscope_views_select(request, recording, opened_out);
}

static int run(struct jitscope_request *request, void *context) {
    bool brief = *(const bool *)context;
    const char *path = request->operand_count ? request->operands[0] : JITSCOPE_DEFAULT_RECORDING;
    struct jitscope_opened opened;
    int status =
        open_events(request, path, JITSCOPE_LOAD_EVENTS | (brief ? 0 : JITSCOPE_LOAD_ALL_DETAILS), &opened);
    if (status)
        return status;
    struct jitscope_output output;
    status = jitscope_views_begin_output(request, &output);
    if (status == 0) {
        if (request->format == JITSCOPE_FORMAT_JSON)
            jitscope_events_write_json(&opened.selection, brief, output.stream);
        else
            jitscope_events_write_text(&opened.selection, brief, output.stream);
        status = jitscope_views_end_output(&output);
    }
    jitscope_views_close(&opened);
    return status;
}

int jitscope_command_events(int argc, char **argv) {
    static const struct jitscope_view_command command = {help,       options, JITSCOPE_FORMAT_JSON, 0, 1,
                                                         take_brief, run};
    return jitscope_views_main(&command, &(bool){false}, argc, argv);
}
