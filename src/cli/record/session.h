/* What the commands that record have in common: their options, the file, and the summary at the end. */
#ifndef JITSCOPE_CLI_RECORD_SESSION_H
#define JITSCOPE_CLI_RECORD_SESSION_H

#include <getopt.h>

#include "profiler/recorder/recorder.h"
#include "profiler/session/destination.h"

enum { JITSCOPE_OPTION_OPEN = 256, JITSCOPE_OPTION_SAMPLER, JITSCOPE_FIRST_OWN_OPTION };

/* The options of all three commands, and then of the two that take samples themselves. */
#define JITSCOPE_SESSION_LETTERS "o:qh"
#define JITSCOPE_SAMPLING_LETTERS JITSCOPE_SESSION_LETTERS "F:"

// clang-format off
#define JITSCOPE_SESSION_OPTIONS \
    {"output", required_argument, NULL, 'o'}, \
    {"quiet", no_argument, NULL, 'q'}, \
    {"open", no_argument, NULL, JITSCOPE_OPTION_OPEN}, \
    {"help", no_argument, NULL, 'h'}
#define JITSCOPE_SAMPLING_OPTIONS \
    JITSCOPE_SESSION_OPTIONS, \
    {"frequency", required_argument, NULL, 'F'}, \
    {"sampler", required_argument, NULL, JITSCOPE_OPTION_SAMPLER}
// clang-format on

#define JITSCOPE_SESSION_HELP                                                                                \
    "  -o, --output FILE    where to record (default jitscope.rec; an earlier one is kept as FILE.old)\n"    \
    "  -q, --quiet          print no summary\n"                                                              \
    "      --open           open the profile in a browser afterwards\n"
#define JITSCOPE_SAMPLING_HELP                                                                               \
    JITSCOPE_SESSION_HELP                                                                                    \
    "  -F, --frequency HZ   samples for each second of CPU time (at most 20000; default 700, or 250\n"       \
    "                       with the timer)\n"                                                               \
    "      --sampler KIND   perf, timer, or auto (default): perf_event_open where it is allowed\n"

enum jitscope_sampler_choice { JITSCOPE_SAMPLER_AUTO, JITSCOPE_SAMPLER_PERF, JITSCOPE_SAMPLER_TIMER };

struct jitscope_session {
    const char *path;
    unsigned frequency; /* 0 for the sampler's default */
    enum jitscope_sampler_choice choice;
    bool quiet;
    bool open_page;
    uint64_t began;             /* in nanoseconds since 1970 */
    const char *public_command; /* while beginning; NULL to work it out from the command's text */

    struct jitscope_error perf_refusal; /* empty unless the timer was chosen for that reason */
    struct jitscope_sampler *sampler;
    struct jitscope_destination destination;
    uint64_t last_update; /* of the destination */
    struct jitscope_runtimes *runtimes;
    struct jitscope_recorder *recorder;
};

struct jitscope_session jitscope_session_defaults(void);

/* Takes one of the shared options, or reports a bad one. Returns 0 or an exit status. */
int jitscope_session_option(struct jitscope_session *session, int option, char **argv);

/* Opens the file and makes the recorder. Takes over `sampler`, also on failure. */
int jitscope_session_begin(struct jitscope_session *session, const char *command,
                           struct jitscope_sampler *sampler, struct jitscope_error *error);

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
bool jitscope_session_finish(struct jitscope_session *session);

#endif
