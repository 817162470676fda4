/* The built-in sinks, each of which speaks one profiler's protocol.
 *
 * A sink is an ordinary listener with a way to start it: one file that defines a `struct jitscope_sink_type`.
 * table.c finds it by name or by bit, among those that the build includes. A process runs at most one of
 * each, shared by all its agents, because a process has only one perf map, one jitdump and one list for GDB.
 *
 * Sinks run on the reporting thread under the library's lock, so the JIT waits for whatever they do. The run,
 * attach and jitdump sinks therefore write to shared mappings (segment.h, dump_file.h), which seldom needs a
 * system call and loses nothing if the program is killed. A sink that fails is logged and turned off, and the
 * JIT carries on.
 */
#ifndef JITSCOPE_AGENT_SINKS_SINK_H
#define JITSCOPE_AGENT_SINKS_SINK_H

#include <jitscope/jitscope.h>

#include "base/error.h"
#include "format/profiler/packed_code.h"

/* The event that `code_load` is given is the start of one of these, so that no sink packs it again. */
struct jitscope_load_event {
    struct jitscope_event event;
    struct jitscope_packed_code packed;
};

struct jitscope_sink_type {
    /* Whether its tool is watching this process; NULL if that cannot be known. */
    bool (*is_detected)(void);
    size_t context_size;
    /* Starts a copy of `listener`, whose context is zeroed memory that is freed after `close`. After a
       failure `close` is not called; one with no message is described by its errno. May be NULL. */
    int (*open)(const struct jitscope_options *options, struct jitscope_error *error,
                struct jitscope_listener *listener);
    struct jitscope_listener listener;
};

#define JITSCOPE_SINK_CHOICES "run, attach, perfmap, jitdump, gdb, vtune or oprofile"

/* NULL unless `sink` is one of `enum jitscope_sink`. */
const char *jitscope_sink_name(uint32_t sink);

/* In any letter case; 0 if there is none. */
uint32_t jitscope_sink_by_name(const char *name, size_t length);

/* NULL if the build leaves it out. */
const struct jitscope_sink_type *jitscope_sink_type_of(uint32_t sink);

#endif
