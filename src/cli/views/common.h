/* What the commands that read recordings share. Unless said otherwise, a function here prints its own message
 * and returns an exit status. */
#ifndef JITSCOPE_CLI_VIEWS_COMMON_H
#define JITSCOPE_CLI_VIEWS_COMMON_H

#include <getopt.h>

#include "base/file.h"
#include "cli/commands.h"
#include "profiler/report/selection.h"

/* The options of all these commands. A command numbers its own from JITSCOPE_OPTION_OWN. */
enum {
    JITSCOPE_OPTION_FORMAT = 256,
    JITSCOPE_OPTION_NAME,
    JITSCOPE_OPTION_THREAD,
    JITSCOPE_OPTION_FROM,
    JITSCOPE_OPTION_TO,
    JITSCOPE_OPTION_LIMIT,
    JITSCOPE_OPTION_RUN_TIME_DATA,
    JITSCOPE_OPTION_OWN,
};

// clang-format off
#define JITSCOPE_OUTPUT_OPTIONS \
    {"help", no_argument, NULL, 'h'}, \
    {"output", required_argument, NULL, 'o'}, \
    {"format", required_argument, NULL, JITSCOPE_OPTION_FORMAT}
#define JITSCOPE_TIME_OPTIONS \
    {"from", required_argument, NULL, JITSCOPE_OPTION_FROM}, \
    {"to", required_argument, NULL, JITSCOPE_OPTION_TO}
// clang-format on

enum jitscope_format {
    JITSCOPE_FORMAT_TEXT,
    JITSCOPE_FORMAT_JSON,
    JITSCOPE_FORMAT_HTML,
    JITSCOPE_FORMAT_FOLDED,
    JITSCOPE_FORMAT_PPROF,
    JITSCOPE_FORMAT_SPEEDSCOPE,
};

struct jitscope_request {
    const char *output;
    bool has_format;
    enum jitscope_format format;
    struct jitscope_filter filter;
    bool has_limit;
    size_t limit;
    bool wants_run_time_data;
    struct jitscope_readers readers; /* of all the inputs so far */
    char **operands;
    int operand_count;
};

struct jitscope_view_command {
    const char *help;
    const struct option *options;
    enum jitscope_format last_format; /* the command writes this one and those before it */
    int least_operands;
    int most_operands;
    int (*take_option)(void *settings, int option, const char *value);
    int (*run)(struct jitscope_request *request, void *settings);
};

/* Reads the command line and runs the command. */
int jitscope_views_main(const struct jitscope_view_command *command, void *settings, int argc, char **argv);

/* Finds `value` among the words, in any letter case. */
int jitscope_views_choose(const char *option, const char *value, const char *const *words, size_t word_count,
                          int *index_out);
int jitscope_views_order(const char *value, bool *by_total_out);
int jitscope_views_source_folder(const char *value, const char **folder_out);
/* Reads a number that is not negative. */
int jitscope_views_number(const char *option, const char *value, double *number_out);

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

int jitscope_views_find_function(const struct jitscope_recording *recording, const char *query,
                                 uint32_t *function_out);

/* Whether the output is one that is made to be sent on, and the request does not ask for all. Not a status.
 */
bool jitscope_views_must_redact(const struct jitscope_request *request);

int jitscope_views_begin_output(const struct jitscope_request *request, struct jitscope_output *output_out);
int jitscope_views_end_output(struct jitscope_output *output);

#endif
