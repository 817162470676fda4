/* jitscope attach */
#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/must.h"
#include "cli/commands.h"
#include "cli/record/command_line.h"
#include "cli/record/session.h"
#include "profiler/session/launch.h"
#include "profiler/session/target.h"

#define PID_HINT "give one process's number, as in `jitscope attach $(pgrep -n node)`"

enum { LONGEST_DURATION = 1000000000 };

static struct {
    struct jitscope_session session;
    uint64_t duration;
} settings = {.duration = UINT64_MAX};

static int take_duration(const char *text) {
    char *end;
    double seconds = strtod(text, &end);
    if (*end || !(seconds > 0 && seconds <= LONGEST_DURATION))
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE,
                                 "--duration takes a number of seconds above 0, not `%s`", text);
    settings.duration = (uint64_t)(seconds * (double)JITSCOPE_SECOND);
    return 0;
}

static const struct jitscope_option options[] = {
    {"duration", "SECONDS", "stop after this long", .letter = 'd', .take = take_duration},
    JITSCOPE_SAMPLING_OPTIONS(settings.session),
    {"no-runtime-flags", NULL, "ask nothing of .NET or the JVM",
     .on = &settings.session.leaves_runtimes_alone},
};

static int begin(struct jitscope_session *session, pid_t pid, struct jitscope_launch *launch,
                 struct jitscope_error *error) {
    char *command = NULL;
    int result = jitscope_launch_init(launch, error);
    if (result == 0)
        result = jitscope_target_check(pid, error, &command);
    if (result < 0)
        return result;
    char *public_command = jitscope_command_line_public_of_process(pid);
    session->public_command = public_command;
    session->target = pid;
    result = jitscope_session_begin_sampling(session, command, error);
    free(public_command);
    free(command);
    return result;
}

static void record_until_the_end(struct jitscope_session *session, const struct jitscope_launch *launch,
                                 pid_t pid, uint64_t duration) {
    uint64_t start = jitscope_clock_now();
    jitscope_recorder_watch(session->recorder, launch->signal_fd);
    while (jitscope_clock_now() - start < duration && !jitscope_launch_is_interrupted(launch)) {
        jitscope_session_step(session);
        if (!jitscope_recorder_find_process(session->recorder, pid) || (kill(pid, 0) < 0 && errno == ESRCH)) {
            if (!session->quiet)
                jitscope_cli_say("process %d has ended", pid);
            return;
        }
    }
}

static int record(struct jitscope_session *session, pid_t pid, uint64_t duration) {
    struct jitscope_error error;
    struct jitscope_launch launch;
    if (begin(session, pid, &launch, &error) < 0)
        return jitscope_cli_fail(EXIT_FAILURE, "%s", error.message);
    if (jitscope_session_follow(session, pid, JITSCOPE_FOLLOW_FROM_NOW) < 0 ||
        jitscope_session_publish(session) < 0) {
        jitscope_session_abandon(session);
        return EXIT_FAILURE;
    }
    jitscope_session_confirm(session);
    if (!session->quiet)
        jitscope_cli_say("attached to process %d; Ctrl-C ends the recording", pid);
    record_until_the_end(session, &launch, pid, duration);
    return jitscope_session_finish_sampling(session) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int attach(int count, char **operands) {
    (void)count;
    char *end;
    long pid = strtol(operands[0], &end, 10);
    if (pid < 1 || pid > INT_MAX || *end)
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, PID_HINT);
    jitscope_session_init(&settings.session);
    return record(&settings.session, (pid_t)pid, settings.duration);
}

const struct jitscope_command jitscope_attach_command = {
    .name = "jitscope attach",
    .usage = "PID [OPTIONS]",
    .summary = "profile a process that is already running",
    .description =
        "Profiles a running process, with its later threads and children, until Ctrl-C or its exit. "
        "The process goes on running. node, the JVM and Python need no flags. Another JIT's code is named "
        "if it writes a perf map or a jitdump, uses GDB's JIT interface, or was started with "
        "JITSCOPE_SINKS=attach.",
    JITSCOPE_OPTIONS(options),
    .operands = {JITSCOPE_OPERANDS_NUMBERS, 1, 1, PID_HINT},
    .run = attach,
};
