/* jitscope import */
#include "profiler/samplers/replay/import.h"
#include "cli/commands.h"
#include "cli/record/session.h"
#include "format/file_guard.h"
#include "profiler/session/launch.h"

static void print_help(void) {
    fputs("usage: jitscope import [OPTIONS] [PERF.DATA]\n\n"
          "Makes a recording from what `perf record` wrote (default perf.data; - is the standard input).\n"
          "JIT code is named from the run's jitdumps and perf maps, with no `perf inject`.\n\n"
          "  -e, --event NAME     which event's samples to take (default the first)\n" JITSCOPE_SESSION_HELP,
          stdout);
}

int jitscope_command_import(int argc, char **argv) {
    static const struct option options[] = {
        JITSCOPE_SESSION_OPTIONS, {"event", required_argument, NULL, 'e'}, {0}};
    struct jitscope_session session = jitscope_session_defaults();
    const char *event = NULL;
    for (int option;
         (option = getopt_long(argc, argv, ":e:" JITSCOPE_SESSION_LETTERS, options, NULL)) != -1;) {
        if (option == 'h') {
            print_help();
            return 0;
        }
        if (option == 'e')
            event = optarg;
        else if (jitscope_session_option(&session, option, argv) != 0)
            return JITSCOPE_EXIT_USAGE;
    }
    const char *path = optind < argc ? argv[optind] : "perf.data", *command;
    if (argc - optind > 1 || jitscope_output_check_input(session.path, path, NULL) < 0)
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE,
                                 "give one perf.data, and name another file for the recording with -o");

    struct jitscope_error error;
    struct jitscope_sampler *sampler;
    jitscope_launch_raise_file_limit();
    if (jitscope_import_open(path, event, session.path, &error, &command, &sampler) < 0 ||
        jitscope_session_begin(&session, command, sampler, &error) < 0)
        return jitscope_cli_fail(EXIT_FAILURE, "%s", error.message);
    return jitscope_session_finish(&session) ? EXIT_SUCCESS : EXIT_FAILURE;
}
