/* What run, attach and import have in common: their options, the file, and what they tell the user.
 *
 * The work is profiler/'s. A command begins a session, follows a process, steps until that is over, and
 * finishes. An earlier file is set aside only once there is something to record. presentation.h then shows
 * the result. */
#ifndef JITSCOPE_CLI_RECORD_SESSION_H
#define JITSCOPE_CLI_RECORD_SESSION_H

#include "cli/commands.h"
#include "profiler/samplers/sampler.h"
#include "profiler/session/destination.h"

/* The rows that fill in a session: for all three commands, and then for the two that take samples themselves.
 */
// clang-format off
#define JITSCOPE_SESSION_OPTIONS(session) \
    {"output", JITSCOPE_FILE, \
     "where to record (default " JITSCOPE_DEFAULT_RECORDING "; an earlier one is kept as FILE.old)", \
     .letter = 'o', .text = &(session).path}, \
    {"quiet", NULL, "print no summary", .letter = 'q', .on = &(session).quiet}, \
    {"open", NULL, "open the profile in a browser afterwards", .on = &(session).open_page}
#define JITSCOPE_SAMPLING_OPTIONS(session) \
    JITSCOPE_SESSION_OPTIONS(session), \
    {"frequency", "HZ", \
     "samples for each second of CPU time (at most 20000; default 700, or 250 with the timer)", \
     .letter = 'F', .whole = &(session).frequency, .least = 1, .most = JITSCOPE_MAX_FREQUENCY}, \
    {"wall", NULL, "also sample threads that wait, for a lock, a socket or a CPU", \
     .on = &(session).samples_waits}, \
    {"sampler", NULL, "auto (the default) is perf where perf_event_open is allowed", \
     JITSCOPE_CHOICES("auto", "perf", "timer"), .choice = &(session).choice}
// clang-format on

enum jitscope_sampler_choice { JITSCOPE_SAMPLER_AUTO, JITSCOPE_SAMPLER_PERF, JITSCOPE_SAMPLER_TIMER };

struct jitscope_session {
    const char *path;
    uint64_t frequency; /* 0 for the sampler's default */
    enum jitscope_sampler_choice choice;
    bool samples_waits;
    pid_t target; /* of an attach */
    bool quiet;
    bool open_page;
    bool leaves_runtimes_alone;
    uint64_t began;             /* in nanoseconds since 1970 */
    const char *public_command; /* while beginning; NULL to work it out from the command's text */

    struct jitscope_error perf_refusal; /* empty unless the timer was chosen for that reason */
    struct jitscope_sampler *sampler;
    struct jitscope_destination destination;
    uint64_t last_update; /* of the destination */
    struct jitscope_runtimes *runtimes;
    struct jitscope_recorder *recorder;
};

/* Call it first, once the options are in. */
void jitscope_session_init(struct jitscope_session *session);

/* Opens the file and makes the recorder. `sources` are as for jitscope_recorder_create. */
int jitscope_session_begin(struct jitscope_session *session, struct jitscope_recording_start start,
                           const struct jitscope_source_type *const *sources, struct jitscope_error *error);

/* The same with the sampler that the options ask for. Call it before starting any thread. */
int jitscope_session_begin_sampling(struct jitscope_session *session, const char *command,
                                    struct jitscope_error *error);

/* Starts to sample a process. Says why if it cannot, and returns a negative errno. */
int jitscope_session_follow(struct jitscope_session *session, pid_t pid, enum jitscope_following following);

/* Makes the file, before a program starts, so that the two never work on a folder at once. Says why if it
   cannot, and returns a negative errno. */
int jitscope_session_publish(struct jitscope_session *session);

/* Says what became of an earlier file, once there is something to record. */
void jitscope_session_confirm(struct jitscope_session *session);

/* Ends a session that was not confirmed, and leaves all files as they were. */
void jitscope_session_abandon(struct jitscope_session *session);

/* Records what is new, waiting 25 ms at most. */
void jitscope_session_step(struct jitscope_session *session);

/* Ends the recording and prints its summary. Returns whether all of it was written; one that was not
   published yet is kept only then. */
bool jitscope_session_finish(struct jitscope_session *session, uint64_t end);

/* The same now, once the sampler has handed over the rest. */
bool jitscope_session_finish_sampling(struct jitscope_session *session);

#endif
