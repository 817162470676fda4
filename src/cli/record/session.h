/* What the commands that record have in common: their options, the file, and the summary at the end. */
#ifndef JITSCOPE_CLI_RECORD_SESSION_H
#define JITSCOPE_CLI_RECORD_SESSION_H

#include <getopt.h>

#include "record/destination.h"
#include "record/recorder.h"

enum { JITSCOPE_OPTION_OPEN = 256, JITSCOPE_FIRST_OWN_OPTION };

#define JITSCOPE_SESSION_LETTERS "o:F:qh"
#define JITSCOPE_SESSION_OPTIONS                                                                             \
    {"output", required_argument, NULL, 'o'}, {"frequency", required_argument, NULL, 'F'},                   \
        {"quiet", no_argument, NULL, 'q'}, {"open", no_argument, NULL, JITSCOPE_OPTION_OPEN}, {              \
        "help", no_argument, NULL, 'h'                                                                       \
    }

#define JITSCOPE_SESSION_HELP                                                                                \
    "  -o, --output FILE    where to record (default jitscope.rec; an earlier one is kept as FILE.old)\n"    \
    "  -F, --frequency HZ   samples for each second of CPU time (default 1000, at most 20000)\n"             \
    "  -q, --quiet          print no summary\n"                                                              \
    "      --open           open the profile in a browser afterwards\n"

struct jitscope_session {
    const char *path;
    unsigned frequency;
    bool quiet;
    bool open_page;

    struct jitscope_destination destination;
    struct jitscope_runtimes *runtimes;
    struct jitscope_recorder *recorder;
};

struct jitscope_session jitscope_session_defaults(void);

/* Takes one of the shared options, or reports a bad one. Returns 0 or an exit status. */
int jitscope_session_option(struct jitscope_session *session, int option, char **argv);

/* Opens the file and makes the recorder. Takes over `sampler`, also on failure. */
int jitscope_session_begin(struct jitscope_session *session, const char *command,
                           struct jitscope_sampler *sampler, struct jitscope_error *error);

/* Gives the file its name, once there is something to record. */
void jitscope_session_publish(struct jitscope_session *session);

/* Ends a session that was not published, and leaves nothing behind. */
void jitscope_session_abandon(struct jitscope_session *session);

/* Ends the recording and prints its summary. Returns whether all of it was written. */
bool jitscope_session_finish(struct jitscope_session *session);

#endif
