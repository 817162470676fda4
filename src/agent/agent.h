/* libjitscope, which runs inside a JIT and passes what it reports to every profiler that listens.
 *
 * A report is checked, kept in packed form, and told to each listener on the reporting thread. What is kept
 * lets the agent move and unload code by address alone, and replay the live code to a listener that comes
 * late or to a forked child. The built-in listeners are the sinks of sinks/. Each file calls only those in
 * later rows:
 *
 *   setup.c, events.c   the public calls
 *   fork.c, call.h      what surrounds a fork, and a call
 *   listeners.c         adding and dropping listeners, and replay
 *   image.c             whole ELF objects
 *   code.c, live.c      checking a function's description, and the set of live functions
 *   subscriber.c        one listener
 *   process.c, agent.c  the lock and the list of agents; the log
 *
 * With no listener, a report costs one relaxed load and a few tests. Otherwise it takes the one process-wide
 * lock, under which all that is declared here is used, and works in memory that is reused from call to call.
 * docs/benchmarks.md has the figures.
 */
#ifndef JITSCOPE_AGENT_AGENT_H
#define JITSCOPE_AGENT_AGENT_H

#include <stdatomic.h>

#include <jitscope/jitscope.h>

#include "base/pool.h"
#include "base/range_tree.h"
#include "base/table.h"
#include "format/profiler/frame_copy.h"
#include "format/profiler/packed_code.h"

/* A listener at work. A user's belongs to one agent; a sink's is shared by all that turned it on. */
struct jitscope_subscriber {
    struct jitscope_listener listener;
    uint64_t id;
    uint32_t sink;  /* 0 for a user's */
    unsigned users; /* agents */
    int failure;    /* once set, it is told nothing more and is dropped when the call ends */
    bool asked_by_variable;
    uint64_t forks_seen;
    bool wants_replay; /* its answer to the last of those forks */
};

/* Memory that one call uses and the next reuses. */
struct jitscope_scratch {
    JITSCOPE_ARRAY(struct jitscope_range) ranges;
    JITSCOPE_ARRAY(struct jitscope_range) old_ranges; /* always has room for any live function's */
    struct jitscope_frame_index frames;
    struct jitscope_buffer eh_frame, packed, probe;
    struct jitscope_unpacked_code unpacked;
};

struct jitscope_agent {
    /* These two are read without the lock. `wants` is 0 when reports can be dropped unseen. */
    _Atomic uint32_t wants, sinks;
    struct jitscope_options options; /* with its own copies of the texts */
    JITSCOPE_ARRAY(struct jitscope_subscriber *) subscribers;
    struct jitscope_range_tree functions; /* of struct jitscope_live_code */
    struct jitscope_table images;         /* key to struct jitscope_live_image */
    struct jitscope_pool records;         /* the memory of every struct jitscope_live_code */
    struct jitscope_scratch scratch;
    struct jitscope_agent *next;
};

static inline bool jitscope_agent_is_idle(const struct jitscope_agent *agent) {
    return atomic_load_explicit(&agent->wants, memory_order_relaxed) == 0;
}

/* With no log callback, the message goes to stderr if `user_asked`, and otherwise nowhere. */
__attribute__((format(printf, 3, 4))) void jitscope_agent_log(const struct jitscope_agent *agent,
                                                              bool user_asked, const char *format, ...);

/* Logs why `what` was refused, if `result` is a failure. Returns `result`. */
int jitscope_agent_refuse(const struct jitscope_agent *agent, int result, const char *what,
                          const struct jitscope_error *error);

#endif
