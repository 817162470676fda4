/* jitscope run */
#include "base/must.h"
#include "cli/commands.h"
#include "cli/record/command_line.h"
#include "cli/record/last_resort.h"
#include "cli/record/session.h"
#include "format/file_guard.h"
#include "profiler/session/launch.h"

static struct {
    struct jitscope_session session;
    bool only_awaits;
} settings;

static const struct jitscope_option options[] = {
    JITSCOPE_SAMPLING_OPTIONS(settings.session),
    {"no-runtime-flags", NULL, "use none of the switches below, and ask nothing of .NET or the JVM",
     .on = &settings.session.leaves_runtimes_alone},
    {JITSCOPE_AWAIT_OPTION, .on = &settings.only_awaits},
};

static int start_program(struct jitscope_session *session, struct jitscope_launch *launch, char **command) {
    struct jitscope_error error;
    struct jitscope_environment environment;
    jitscope_environment_init(&environment);
    jitscope_environment_name_program(&environment, command[0]);
    char **extended = NULL;
    if (!session->leaves_runtimes_alone) {
        jitscope_runtimes_switch_on(session->runtimes, &environment);
        extended = jitscope_runtimes_extend_command(session->runtimes, command);
    }
    jitscope_recorder_prepare(session->recorder, &environment);
    int result = jitscope_launch_fork(launch, command, extended, &environment, &error);
    free(extended);
    jitscope_environment_free(&environment);
    if (result < 0)
        return jitscope_cli_fail(JITSCOPE_EXIT_CANNOT_RECORD, "%s", error.message);
    launch->runs_variant = jitscope_runtimes_claim_map(session->runtimes, launch->pid);
    if (jitscope_session_follow(session, launch->pid, JITSCOPE_FOLLOW_FROM_EXEC) < 0 ||
        jitscope_session_publish(session) < 0) {
        jitscope_launch_abandon(launch);
        return JITSCOPE_EXIT_CANNOT_RECORD;
    }
    if (jitscope_last_resort_release(command[0], &error) < 0)
        return jitscope_cli_fail(jitscope_launch_pass_on_status(launch), "%s", error.message);
    return 0;
}

/* The program would find a recording where it expects its input. `wc *` may name the default recording. */
static int check_inputs(const char *path, char **command, struct jitscope_error *error) {
    if (strcmp(path, JITSCOPE_DEFAULT_RECORDING) == 0 || strcmp(path, "-") == 0)
        return 0;
    int result = jitscope_output_check_input(path, "-", error);
    for (char **word = command; *word && result == 0; word++) {
        const char *equals = strchr(*word, '=');
        result = jitscope_output_check_input(path, *word, error);
        if (result == 0 && equals)
            result = jitscope_output_check_input(path, equals + 1, error);
    }
    return result;
}

static int begin_session(struct jitscope_session *session, char **command, struct jitscope_error *error) {
    int result = check_inputs(session->path, command, error);
    if (result < 0)
        return result;
    char *line = jitscope_command_line_join(command), *public_line = jitscope_command_line_public(command);
    session->public_command = public_line;
    result = jitscope_session_begin_sampling(session, line, error);
    free(public_line);
    free(line);
    return result;
}

static int record(struct jitscope_session *session, char **command) {
    struct jitscope_error error;
    struct jitscope_launch launch;
    jitscope_last_resort_prepare(&launch);
    if (jitscope_launch_init_for_program(&launch, command[0], &error) < 0 ||
        begin_session(session, command, &error) < 0)
        return jitscope_cli_fail(JITSCOPE_EXIT_CANNOT_RECORD, "%s", error.message);
    int status = start_program(session, &launch, command);
    if (status != 0) {
        jitscope_session_abandon(session);
        return status;
    }
    jitscope_session_confirm(session);
    jitscope_recorder_watch(session->recorder, launch.signal_fd);
    do
        jitscope_session_step(session);
    while (!jitscope_last_resort_poll());
    jitscope_usage_count_reap(&session->sampler->accounts.count, launch.pid, &launch.usage);
    jitscope_session_finish_sampling(session);
    return jitscope_launch_pass_on_status(&launch);
}

static int run(int count, char **command) {
    (void)count;
    if (settings.only_awaits)
        return jitscope_last_resort_await(command[0]);
    jitscope_session_init(&settings.session);
    return record(&settings.session, command);
}

const struct jitscope_command jitscope_run_command = {
    .name = "jitscope run",
    .usage = "[OPTIONS] [--] COMMAND [ARGUMENTS]",
    .summary = "run a command and profile it",
    .description =
        "Runs a command, with all its threads and children, and prints its hottest functions to stderr. "
        "The exit status is the command's, or 125 if recording could not start.",
    .epilogue = "These make runtimes describe their code. OProfile's is only for a command that needs "
                "libopagent, and Deno's for one that starts with deno.",
    .print_table = jitscope_runtimes_print_table,
    JITSCOPE_OPTIONS(options),
    .operands = {JITSCOPE_OPERANDS_COMMAND, 1, JITSCOPE_ANY_NUMBER,
                 "name a command to run, as in `jitscope run -- node app.js`"},
    .run = run,
};
