/* What the commands that read recordings share. Each checks its request, opens and filters its inputs, and
 * has a view of profiler/report write to an output that replaces the named file only once it is whole.
 *
 * Unless said otherwise, a function here prints its own message
 * and returns an exit status. */
#ifndef JITSCOPE_CLI_VIEWS_COMMON_H
#define JITSCOPE_CLI_VIEWS_COMMON_H

#include "base/file.h"
#include "cli/commands.h"
#include "profiler/report/selection.h"

enum jitscope_format {
    JITSCOPE_FORMAT_TEXT,
    JITSCOPE_FORMAT_JSON,
    JITSCOPE_FORMAT_HTML,
    JITSCOPE_FORMAT_FOLDED,
    JITSCOPE_FORMAT_PPROF,
    JITSCOPE_FORMAT_SPEEDSCOPE,
    JITSCOPE_FORMAT_LLVM_SAMPLE,
};

enum jitscope_time { JITSCOPE_TIME_CPU, JITSCOPE_TIME_WALL };

struct jitscope_request {
    const char *const
        *formats; /* the names of those that the command writes, in the enum's order, and NULL */

    /* As the options have them. */
    const char *output;
    enum jitscope_format format;
    jitscope_words names, paths, packages, threads, folded;
    double from, to, limit;
    enum jitscope_time time;
    bool has_format, has_to, has_limit, has_time, has_view;
    bool wants_run_time_data, wants_idle, wants_machine, folds_dependencies;

    struct jitscope_filter filter;
    struct jitscope_readers readers; /* of all the inputs so far */
};

/* The rows that fill in a request. */
// clang-format off
#define JITSCOPE_OUTPUT_OPTIONS(request, names, help) \
    {"format", NULL, help, names, .choice = &(request).format, .given = &(request).has_format}, \
    {"output", JITSCOPE_FILE, "write to FILE instead of standard output", \
     .letter = 'o', .text = &(request).output}
#define JITSCOPE_TIME_OPTIONS(request) \
    {"from", "SECONDS", "from this time after the start", .real = &(request).from}, \
    {"to", "SECONDS", "up to this time", .real = &(request).to, .given = &(request).has_to}
#define JITSCOPE_WALL_OPTIONS(request) \
    {"time", NULL, "wall counts waits too, and is the default for what was recorded with --wall", \
     JITSCOPE_CHOICES("cpu", "wall"), .choice = &(request).time, .given = &(request).has_time}, \
    {"idle", NULL, "in wall time, also count threads that wait for work", .on = &(request).wants_idle}
#define JITSCOPE_VIEW_OPTIONS(request) \
    {"view", NULL, "program counts a runtime's time for the code that caused it; the default for text and html", \
     JITSCOPE_CHOICES("program", "machine"), .on = &(request).wants_machine, .given = &(request).has_view}, \
    {"fold-dependencies", NULL, "count the time in other people's packages for their callers too", \
     .on = &(request).folds_dependencies}, \
    {"fold", "PACKAGE|PATH", "the same for one package, file or folder; can be repeated", .list = &(request).folded}
#define JITSCOPE_PLACE_OPTIONS(request) \
    {"file", "PATH", "functions in this file or folder, and stacks through them; can be repeated", \
     .list = &(request).paths}, \
    {"package", "NAME", "the same for a package", .list = &(request).packages}
#define JITSCOPE_THREAD_OPTION(request) \
    {"thread", "ID|NAME", "only this thread; can be repeated", .list = &(request).threads}
#define JITSCOPE_LIMIT_OPTION(request) \
    {"limit", "ROWS", "40 on a terminal, otherwise all; 0 for all", \
     .real = &(request).limit, .given = &(request).has_limit}
// clang-format on

/* Checks the options against each other, and makes the filter. Call it first. */
int jitscope_views_begin(struct jitscope_request *request);

/* The most rows to show: a screenful or so on a terminal, and all of them elsewhere. Not a status. */
size_t jitscope_views_limit(const struct jitscope_request *request, FILE *stream);

/* A recording with the request's filter applied. */
struct jitscope_opened {
    struct jitscope_recording *recording;
    struct jitscope_selection selection;
};

int jitscope_views_open(struct jitscope_request *request, const char *path, unsigned flags,
                        struct jitscope_opened *opened_out);
/* The same for a recording that is already in memory, which it takes over. */
int jitscope_views_select(const struct jitscope_request *request, struct jitscope_recording *recording,
                          struct jitscope_opened *opened_out);
void jitscope_views_close(struct jitscope_opened *opened);

/* Refuses an input that is also the output, and keeps the output from those who cannot read the input. */
int jitscope_views_add_input(struct jitscope_request *request, const char *path);

/* The selection may change its view, so as to show the function. */
int jitscope_views_find_function(struct jitscope_selection *selection, const char *query,
                                 uint32_t *function_out);

/* Whether the output is one that is made to be sent on, and the request does not ask for all. Not a status.
 */
bool jitscope_views_must_redact(const struct jitscope_request *request);

int jitscope_views_begin_output(const struct jitscope_request *request, struct jitscope_output *output_out);
int jitscope_views_end_output(struct jitscope_output *output);

#endif
