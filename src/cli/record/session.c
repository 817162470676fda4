#include "cli/record/session.h"

#include <malloc.h>
#include <string.h>
#include <strings.h>

#include "cli/commands.h"
#include "record/source_files.h"
#include "report/summary.h"

struct jitscope_session jitscope_session_defaults(void) {
    return (struct jitscope_session){.path = JITSCOPE_DEFAULT_RECORDING};
}

static int set_frequency(struct jitscope_session *session, const char *text) {
    char *end;
    long frequency = strtol(text, &end, 10);
    if (*end || frequency < 1 || frequency > JITSCOPE_MAX_FREQUENCY)
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "-F takes a whole number from 1 to %d, not `%s`",
                                 JITSCOPE_MAX_FREQUENCY, text);
    session->frequency = (unsigned)frequency;
    return 0;
}

static int set_choice(struct jitscope_session *session, const char *text) {
    static const char *const names[] = {[JITSCOPE_SAMPLER_AUTO] = "auto",
                                        [JITSCOPE_SAMPLER_PERF] = "perf",
                                        [JITSCOPE_SAMPLER_TIMER] = "timer"};
    for (session->choice = 0; session->choice < JITSCOPE_COUNT_OF(names); session->choice++)
        if (strcasecmp(text, names[session->choice]) == 0)
            return 0;
    return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "--sampler takes auto, perf or timer, not `%s`", text);
}

int jitscope_session_option(struct jitscope_session *session, int option, char **argv) {
    switch (option) {
    case 'o':
        session->path = optarg;
        return 0;
    case 'F':
        return set_frequency(session, optarg);
    case JITSCOPE_OPTION_SAMPLER:
        return set_choice(session, optarg);
    case 'q':
        session->quiet = true;
        return 0;
    case JITSCOPE_OPTION_OPEN:
        session->open_page = true;
        return 0;
    default:
        return jitscope_cli_bad_option(option, argv);
    }
}

static void close_session(struct jitscope_session *session) {
    jitscope_runtimes_destroy(session->runtimes);
    jitscope_destination_close(&session->destination);
}

int jitscope_session_begin(struct jitscope_session *session, const char *command,
                           struct jitscope_sampler *sampler, struct jitscope_error *error) {
    int result = jitscope_destination_open(session->path, error, &session->destination);
    if (result < 0) {
        sampler->finish(sampler, NULL);
        return result;
    }
    session->sampler = sampler;
    session->runtimes = jitscope_runtimes_create(command);
    result = jitscope_recorder_create(session->destination.fd, command, sampler, session->runtimes, error,
                                      &session->recorder);
    if (result < 0)
        close_session(session);
    return result;
}

int jitscope_session_begin_sampling(struct jitscope_session *session, const char *command,
                                    struct jitscope_error *error) {
    struct jitscope_sampler *sampler = NULL;
    int result = 0;
    if (session->choice == JITSCOPE_SAMPLER_PERF)
        result = jitscope_perf_sampler_create(session->frequency, error, &sampler);
    else if (session->choice == JITSCOPE_SAMPLER_TIMER ||
             jitscope_perf_sampler_create(session->frequency, &session->perf_refusal, &sampler) < 0)
        result = jitscope_timer_sampler_create(session->frequency, error, &sampler);
    return result < 0 ? result : jitscope_session_begin(session, command, sampler, error);
}

int jitscope_session_follow(struct jitscope_session *session, pid_t pid, enum jitscope_following following) {
    struct jitscope_error error;
    int result = session->sampler->follow(session->sampler, session->recorder, pid, following, &error);
    const char *refusal = session->perf_refusal.message;
    if (result == 0 && *refusal) /* without the advice, which follows a semicolon */
        jitscope_cli_say("%.*s, so the timer sampler is used", (int)strcspn(refusal, ";"), refusal);
    else if (*refusal)
        jitscope_cli_say("%s", refusal);
    if (result < 0)
        jitscope_cli_say("%s", error.message);
    return result;
}

void jitscope_session_publish(struct jitscope_session *session) {
    struct jitscope_error error;
    if (jitscope_destination_publish(&session->destination, &error) < 0)
        jitscope_cli_say("%s", error.message);
    else if (session->destination.kept_old)
        jitscope_cli_say("the earlier recording is now %s" JITSCOPE_OLD_SUFFIX "%s", session->path,
                         session->destination.replaced_older ? ", in place of the one before it" : "");
}

void jitscope_session_abandon(struct jitscope_session *session) {
    jitscope_recorder_finish(session->recorder);
    close_session(session);
}

static void tell_of_variable(const char *runtime, const char *variable, const char *added) {
    jitscope_cli_say("for %s, added to %s: %s (--no-runtime-flags leaves this out)", runtime, variable,
                     added);
}

static void summarise(const struct jitscope_session *session, const struct jitscope_recording *recording) {
    jitscope_runtimes_tell(session->runtimes, tell_of_variable);
    jitscope_report_summary(recording, stderr);
    bool is_default = strcmp(session->path, JITSCOPE_DEFAULT_RECORDING) == 0;
    jitscope_cli_say("recorded in %s; `jitscope report%s%s` shows more", session->path, is_default ? "" : " ",
                     is_default ? "" : session->path);
}

/* NULL, after saying why, if the file cannot be read. */
static struct jitscope_recording *read_back(const struct jitscope_session *session) {
    struct jitscope_error error;
    struct jitscope_recording *recording = NULL;
    if (jitscope_recording_load_open(session->destination.fd, 0, &error, &recording) < 0)
        jitscope_cli_say("%s", error.message);
    return recording;
}

static void open_page(const struct jitscope_session *session) {
    struct jitscope_error error;
    struct jitscope_recording *recording = read_back(session);
    if (recording && jitscope_report_open_page(recording, session->path, &error) < 0)
        jitscope_cli_say("%s", error.message);
    jitscope_recording_free(recording);
}

static void present(const struct jitscope_session *session, bool is_whole) {
    struct jitscope_recording *recording = read_back(session);
    if (!recording)
        return;
    if (!session->quiet)
        summarise(session, recording);
    if (is_whole)
        jitscope_source_files_append(session->destination.fd, recording);
    jitscope_recording_free(recording);
    /* The page reads the file afresh, since it shows only source files whose checksums are there. */
    if (session->open_page)
        open_page(session);
}

bool jitscope_session_finish(struct jitscope_session *session) {
    int result = jitscope_recorder_finish(session->recorder);
    /* So that the recorder's memory and the report's do not add up. */
    malloc_trim(0);
    bool is_published = !session->destination.temporary_path;
    if (result < 0 && !is_published) {
        jitscope_cli_say("cannot write %s: %s; free some space or use -o", session->path, strerror(-result));
        close_session(session);
        return false;
    }
    if (!is_published)
        jitscope_session_publish(session);
    if (result < 0)
        jitscope_cli_say("cannot write all of %s: %s; what was written before that is readable",
                         session->path, strerror(-result));
    present(session, result == 0);
    close_session(session);
    return result == 0;
}
