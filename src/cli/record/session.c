#include "cli/record/session.h"

#include <malloc.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/must.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/record/command_line.h"
#include "cli/record/presentation.h"
#include "profiler/sources/sources.h"

#define UPDATE_INTERVAL (20 * JITSCOPE_MILLISECOND)

void jitscope_session_init(struct jitscope_session *session) {
    session->path = session->path ? session->path : JITSCOPE_DEFAULT_RECORDING;
    session->began = jitscope_clock_read(CLOCK_REALTIME);
}

static void close_session(struct jitscope_session *session) {
    jitscope_runtimes_destroy(session->runtimes);
    jitscope_destination_close(&session->destination);
}

int jitscope_session_begin(struct jitscope_session *session, struct jitscope_recording_start start,
                           const struct jitscope_source_type *const *sources, struct jitscope_error *error) {
    int result = jitscope_destination_open(session->path, error, &session->destination);
    if (result < 0)
        return result;
    session->runtimes = jitscope_runtimes_create(start.command);
    if (session->leaves_runtimes_alone)
        jitscope_runtimes_forbid_switches(session->runtimes);
    char *worked_out = session->public_command ? NULL : jitscope_command_line_public_of_text(start.command);
    start.public_command = worked_out ? worked_out : session->public_command;
    result = jitscope_recorder_create(session->destination.fd, &start, sources, session->runtimes, error,
                                      &session->recorder);
    free(worked_out);
    if (result < 0)
        close_session(session);
    return result;
}

int jitscope_session_begin_sampling(struct jitscope_session *session, const char *command,
                                    struct jitscope_error *error) {
    struct jitscope_sampler *sampler = NULL;
    const struct jitscope_sampler_options options = {(unsigned)session->frequency, session->samples_waits,
                                                     session->target};
    int result = 0;
    if (session->choice == JITSCOPE_SAMPLER_PERF)
        result = jitscope_perf_sampler_create(&options, error, &sampler);
    else if (session->choice == JITSCOPE_SAMPLER_TIMER ||
             jitscope_perf_sampler_create(&options, &session->perf_refusal, &sampler) < 0)
        result = jitscope_timer_sampler_create(&options, error, &sampler);
    if (result < 0)
        return result;
    struct jitscope_recording_start start = jitscope_sampler_describe(sampler);
    start.command = command;
    session->sampler = sampler;
    result = jitscope_session_begin(
        session, start,
        session->leaves_runtimes_alone ? jitscope_passive_source_types : jitscope_source_types, error);
    if (result < 0)
        sampler->finish(sampler, NULL);
    return result;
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

static void say_not_written(const struct jitscope_session *session, int result) {
    jitscope_cli_say("cannot write %s: %s; free some space or use -o", session->path, strerror(-result));
}

int jitscope_session_publish(struct jitscope_session *session) {
    int result = jitscope_destination_publish(&session->destination, session->began);
    if (result < 0)
        say_not_written(session, result);
    return result;
}

/* Spells a file beside the wanted one as the user spelled that. Free it. */
static char *as_given(const struct jitscope_session *session, const char *path) {
    return jitscope_must_format("%.*s%s", jitscope_text_folder_length(session->path), session->path,
                                jitscope_text_base_name(path));
}

static char *place_of_recording(const struct jitscope_session *session) {
    const char *path = session->destination.file.path;
    return session->destination.is_sheltered ? jitscope_must_format("%s", path) : as_given(session, path);
}

void jitscope_session_confirm(struct jitscope_session *session) {
    struct jitscope_predecessor *predecessor = &session->destination.predecessor;
    if (predecessor->path) {
        char *old_path = as_given(session, predecessor->path);
        jitscope_cli_say("the earlier %s is now %s%s",
                         predecessor->is_recording ? "recording" : session->path, old_path,
                         predecessor->older_path ? ", in place of the one before it" : "");
        free(old_path);
    }
    jitscope_predecessor_dismiss(predecessor);
    char *place = place_of_recording(session);
    if (strcmp(place, session->path) != 0)
        jitscope_cli_say("%s is taken, so this recording is in %s", session->path, place);
    free(place);
}

void jitscope_session_abandon(struct jitscope_session *session) {
    session->sampler->finish(session->sampler, session->recorder);
    jitscope_recorder_finish(session->recorder, jitscope_clock_now());
    jitscope_destination_withdraw(&session->destination);
    close_session(session);
}

void jitscope_session_step(struct jitscope_session *session) {
    jitscope_sampler_step(session->sampler, session->recorder);
    uint64_t now = jitscope_clock_now();
    if (now - session->last_update < UPDATE_INTERVAL)
        return;
    session->last_update = now;
    if (jitscope_destination_update(&session->destination))
        jitscope_cli_say("the recording's file was removed or overwritten; until the end it is in %s",
                         session->destination.file.path);
}

/* `result` tells whether the recorder wrote all of it. Returns whether the file holds all. */
static bool finish_file(struct jitscope_session *session, int result) {
    char *last_told = place_of_recording(session);
    int file_result = jitscope_destination_finish(&session->destination);
    if (!session->destination.file.path) {
        jitscope_cli_say("%s was removed or overwritten, and cannot be written again: %s", last_told,
                         strerror(-file_result));
        free(last_told);
        return false;
    }
    char *place = place_of_recording(session);
    if (access(place, F_OK) < 0) { /* the current folder is not the one that has its name now */
        free(place);
        place = jitscope_must_format("%s", session->destination.file.path);
    }
    result = result < 0 ? result : file_result;
    if (result < 0)
        jitscope_cli_say("cannot write all of %s: %s; what was written before that is readable", place,
                         strerror(-result));
    if (session->quiet && strcmp(place, last_told) != 0)
        jitscope_cli_say("recorded in %s", place);
    jitscope_presentation_give(&(struct jitscope_presentation){.fd = session->destination.file.fd,
                                                               .place = place,
                                                               .runtimes = session->runtimes,
                                                               .is_whole = result == 0,
                                                               .quiet = session->quiet,
                                                               .open_page = session->open_page});
    free(place);
    free(last_told);
    return result == 0;
}

bool jitscope_session_finish(struct jitscope_session *session, uint64_t end) {
    int result = jitscope_recorder_finish(session->recorder, end);
    /* So that the recorder's memory and the report's do not add up. */
    malloc_trim(0);
    if (!session->destination.file.path) {
        if (result < 0)
            say_not_written(session, result);
        else if (jitscope_session_publish(session) == 0)
            jitscope_session_confirm(session);
    }
    bool is_whole = session->destination.file.path && finish_file(session, result);
    close_session(session);
    return is_whole;
}

bool jitscope_session_finish_sampling(struct jitscope_session *session) {
    session->sampler->finish(session->sampler, session->recorder);
    return jitscope_session_finish(session, jitscope_clock_now());
}
