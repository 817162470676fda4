#include <strings.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/views/common.h"
#include "profiler/report/annotation.h"

static const char help[] =
    "usage: jitscope annotate [FILE] FUNCTION [OPTIONS]\n"
    "\n"
    "Shows a function's source lines and machine code with their samples. FUNCTION is\n"
    "a name, or NAME@FILE:LINE or NAME@MODULE where several functions share it.\n"
    "\n"
    "  --compilation N|all  which of its compilations; by default the hottest\n"
    "  --all                also show long runs of code without samples\n"
    "  --syntax intel|att   how x86 instructions are spelled\n"
    "  --source-dir FOLDER  also look here for source files\n"
    "  --thread ID|NAME     count only this thread; can be repeated\n"
    "  --from SECONDS       count from this time after the start\n"
    "  --to SECONDS         count up to this time\n"
    "  --format text|json\n"
    "  -o, --output FILE    write to FILE instead of standard output\n";

enum { COMPILATION = JITSCOPE_OPTION_OWN, ALL, SYNTAX, SOURCE_DIR };

static const struct option options[] = {
    JITSCOPE_OUTPUT_OPTIONS,
    JITSCOPE_TIME_OPTIONS,
    {"thread", required_argument, NULL, JITSCOPE_OPTION_THREAD},
    {"compilation", required_argument, NULL, COMPILATION},
    {"all", no_argument, NULL, ALL},
    {"syntax", required_argument, NULL, SYNTAX},
    {"source-dir", required_argument, NULL, SOURCE_DIR},
    {0},
};

static int take_compilation(const char *value, size_t *number_out) {
    if (strcasecmp(value, "all") == 0) {
        *number_out = JITSCOPE_EVERY_COMPILATION;
        return 0;
    }
    char *end;
    long number = strtol(value, &end, 10);
    if (*end || number < 1)
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE,
                                 "--compilation takes a number from 1 up or `all`, not `%s`", value);
    *number_out = (size_t)number;
    return 0;
}

static int take_option(void *context, int option, const char *value) {
    static const char *const syntaxes[] = {"intel", "att"};
    struct jitscope_annotation_options *settings = context;
    int choice = 0, status = 0;
    switch (option) {
    case COMPILATION:
        return take_compilation(value, &settings->compilation);
    case SYNTAX:
        status = jitscope_views_choose("--syntax", value, syntaxes, JITSCOPE_COUNT_OF(syntaxes), &choice);
        settings->att_syntax = choice;
        return status;
    case ALL:
        settings->whole = true;
        return 0;
    default:
        return jitscope_views_source_folder(value, &settings->source_folder);
    }
}

static int annotate(const struct jitscope_request *request,
                    const struct jitscope_annotation_options *settings,
                    const struct jitscope_opened *opened) {
    uint32_t function;
    if (jitscope_views_find_function(opened->recording, request->operands[request->operand_count - 1],
                                     &function))
        return EXIT_FAILURE;
    struct jitscope_error error;
    struct jitscope_annotation annotation;
    if (jitscope_annotation_make(&opened->selection, function, settings, &error, &annotation) < 0)
        return jitscope_cli_fail(EXIT_FAILURE, "%s", error.message);
    struct jitscope_output output;
    int status = jitscope_views_begin_output(request, &output);
    if (status == 0) {
        if (request->format == JITSCOPE_FORMAT_JSON)
            jitscope_annotation_write_json(&annotation, output.stream);
        else
            jitscope_annotation_write_text(&annotation, output.stream);
        status = jitscope_views_end_output(&output);
    }
    jitscope_annotation_free(&annotation);
    return status;
}

static int run(struct jitscope_request *request, void *settings) {
    const char *path = request->operand_count == 2 ? request->operands[0] : JITSCOPE_DEFAULT_RECORDING;
    const char *function = request->operands[request->operand_count - 1];
    if (jitscope_text_ends_with(function, ".rec") && access(function, F_OK) == 0)
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE,
                                 "name a function after the recording; `jitscope report %s` lists them",
                                 function);
    struct jitscope_opened opened;
    int status = jitscope_views_open(request, path, JITSCOPE_LOAD_ALL_DETAILS, &opened);
    if (status)
        return status;
    status = annotate(request, settings, &opened);
    jitscope_views_close(&opened);
    return status;
}

int jitscope_command_annotate(int argc, char **argv) {
    static const struct jitscope_view_command command = {help,        options, JITSCOPE_FORMAT_JSON, 1, 2,
                                                         take_option, run};
    return jitscope_views_main(&command, &(struct jitscope_annotation_options){0}, argc, argv);
}
