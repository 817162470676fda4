#include <strings.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/views/common.h"
#include "profiler/report/annotation.h"

static const char *const formats[] = {"text", "json", NULL};

static struct jitscope_request request = {.formats = formats};
static struct jitscope_annotation_options settings;

static int take_compilation(const char *value) {
    if (strcasecmp(value, "all") == 0) {
        settings.compilation = JITSCOPE_EVERY_COMPILATION;
        return 0;
    }
    char *end;
    long number = strtol(value, &end, 10);
    if (*end || number < 1)
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE,
                                 "--compilation takes a number from 1 up or `all`, not `%s`", value);
    settings.compilation = (size_t)number;
    return 0;
}

static const struct jitscope_option options[] = {
    {"compilation", "N", "which of its compilations; by default the hottest", JITSCOPE_CHOICES("all"),
     .take = take_compilation},
    {"all", NULL, "also show long runs of code without samples", .on = &settings.whole},
    {"syntax", NULL, "how x86 instructions are spelled", JITSCOPE_CHOICES("intel", "att"),
     .on = &settings.att_syntax},
    {"source-dir", JITSCOPE_FOLDER, "also look here for source files", .text = &settings.source_folder},
    JITSCOPE_VIEW_OPTIONS(request),
    JITSCOPE_THREAD_OPTION(request),
    JITSCOPE_TIME_OPTIONS(request),
    JITSCOPE_WALL_OPTIONS(request),
    JITSCOPE_OUTPUT_OPTIONS(request, formats, "text unless another is named"),
};

static int annotate(struct jitscope_opened *opened, const char *name) {
    uint32_t function;
    if (jitscope_views_find_function(&opened->selection, name, &function))
        return EXIT_FAILURE;
    struct jitscope_error error;
    struct jitscope_annotation annotation;
    if (jitscope_sources_check_output(opened->recording, settings.source_folder, request.output, &error) <
            0 ||
        jitscope_annotation_make(&opened->selection, function, &settings, &error, &annotation) < 0)
        return jitscope_cli_fail(EXIT_FAILURE, "%s", error.message);
    struct jitscope_output output;
    int status = jitscope_views_begin_output(&request, &output);
    if (status == 0) {
        if (request.format == JITSCOPE_FORMAT_JSON)
            jitscope_annotation_write_json(&annotation, output.stream);
        else
            jitscope_annotation_write_text(&annotation, output.stream);
        status = jitscope_views_end_output(&output);
    }
    jitscope_annotation_free(&annotation);
    return status;
}

static int run(int count, char **operands) {
    int status = jitscope_views_begin(&request);
    if (status)
        return status;
    const char *path = count == 2 ? operands[0] : JITSCOPE_DEFAULT_RECORDING;
    const char *function = operands[count - 1];
    if (jitscope_text_ends_with(function, ".rec") && access(function, F_OK) == 0)
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE,
                                 "name a function after the recording; `jitscope report %s` lists them",
                                 function);
    struct jitscope_opened opened;
    status = jitscope_views_open(&request, path, JITSCOPE_LOAD_ALL_DETAILS, &opened);
    if (status)
        return status;
    status = annotate(&opened, function);
    jitscope_views_close(&opened);
    return status;
}

const struct jitscope_command jitscope_annotate_command = {
    .name = "jitscope annotate",
    .usage = "[FILE] FUNCTION [OPTIONS]",
    .summary = "show a function's machine code and source with their samples",
    .description =
        "Shows a function's source lines and machine code with their samples. FUNCTION is a name, or "
        "NAME@FILE:LINE or NAME@MODULE where several functions share it.",
    JITSCOPE_OPTIONS(options),
    .operands = {JITSCOPE_OPERANDS_FILES, .least = 1, .most = 2},
    .run = run,
};
