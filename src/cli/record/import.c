/* jitscope import */
#include "cli/commands.h"
#include "cli/record/session.h"
#include "format/file_guard.h"
#include "profiler/samplers/replay/replay.h"
#include "profiler/session/launch.h"

static struct jitscope_session session;
static const char *event;

static const struct jitscope_option options[] = {
    {"event", "NAME", "which event's samples to take (default the first)", .letter = 'e', .text = &event},
    JITSCOPE_SESSION_OPTIONS(session),
};

static int import(int count, char **operands) {
    const char *path = count ? operands[0] : "perf.data";
    jitscope_session_init(&session);
    struct jitscope_error error;
    struct jitscope_replay *replay;
    jitscope_launch_raise_file_limit();
    /* Naming one file twice is a mistake in the command line. The importer guards the files of a folder. */
    if (jitscope_output_check_input(session.path, path, &error) < 0)
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "%s", error.message);
    if (jitscope_replay_open(path, event, session.path, &error, &replay) < 0)
        return jitscope_cli_fail(EXIT_FAILURE, "%s", error.message);
    int result = jitscope_session_begin(&session, jitscope_replay_describe(replay), NULL, &error);
    while (result == 0 && jitscope_replay_step(replay, session.recorder))
        continue;
    uint64_t end = jitscope_replay_end(replay);
    jitscope_replay_close(replay);
    if (result < 0)
        return jitscope_cli_fail(EXIT_FAILURE, "%s", error.message);
    return jitscope_session_finish(&session, end) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct jitscope_command jitscope_import_command = {
    .name = "jitscope import",
    .usage = "[OPTIONS] [PERF.DATA]",
    .summary = "make a recording from a perf.data file",
    .description =
        "Makes a recording from what `perf record` wrote (default perf.data; - is the standard input). "
        "JIT code is named from the run's jitdumps and perf maps, with no `perf inject`.",
    JITSCOPE_OPTIONS(options),
    .operands = {JITSCOPE_OPERANDS_FILES, 0, 1, "give one perf.data, and name the recording with -o"},
    .run = import,
};
