/* Stands in for the program towards whoever started us: each signal reaches the program once, and we are
 * stopped just while it is.
 *
 * It has a thread of its own. Two signals of a kind become one while they wait, and the recorder's thread may
 * be busy for long. */
#ifndef JITSCOPE_PROFILER_SESSION_RELAY_H
#define JITSCOPE_PROFILER_SESSION_RELAY_H

#include <pthread.h>
#include <signal.h>
#include <stdint.h>

#include "profiler/session/witness.h"

enum { JITSCOPE_RELAY_MOST_HELD = 64 };

struct jitscope_held_signal {
    int number;
    pid_t sender;
    bool has_value;
    union sigval value;
    uint64_t due;
};

struct jitscope_relay {
    /* The caller sets these three. */
    struct jitscope_witness witness;
    pid_t program;
    int ended_fd; /* an eventfd, written once the program has ended; the caller reaps it */

    pthread_t thread;
    bool is_in_pipeline;
    size_t held_count;
    struct jitscope_held_signal held[JITSCOPE_RELAY_MOST_HELD]; /* oldest first */
};

/* What it passes on. Every thread must block these. */
sigset_t jitscope_relay_signals(void);

/* Returns 0 or a negative errno. The thread ends when the program does. */
int jitscope_relay_start(struct jitscope_relay *relay);
void jitscope_relay_join(struct jitscope_relay *relay);

#endif
