/* libjitscope: a JIT reports its code once, and every profiler and debugger that is present sees it.
 *
 *     struct jitscope_agent *agent;
 *     jitscope_agent_open(NULL, &agent);
 *     jitscope_code_load(agent, &(struct jitscope_code){sizeof(struct jitscope_code), "f", start, size});
 *     jitscope_agent_close(agent);
 *
 * Failures. A function that returns int gives 0 or a negative errno, and changes nothing when it fails. A
 * NULL agent is -EINVAL. No function changes errno. A listener's failure is never the caller's: that listener
 * is turned off, one message is logged, and the others go on.
 *
 * Releases. A struct that starts with `struct_size` may gain fields at its end, and enums may gain values.
 * Every other struct will never change.
 *
 * Ownership. Whatever is passed in is borrowed until the call returns, and so is whatever a callback is
 * given.
 *
 * Threads. Any thread may call any function; a signal handler may not. Callbacks run on the calling thread,
 * one at a time in the whole process. They must not fork, and a call from one back into this library fails
 * with -EDEADLK. From a callback, `jitscope_agent_wants` and `jitscope_agent_sinks` do work, and
 * `jitscope_agent_close` does nothing.
 *
 * Fork. Agents stay usable in the child, which gets files of its own that hold the code that was live.
 */
#ifndef JITSCOPE_JITSCOPE_H
#define JITSCOPE_JITSCOPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <jitscope/code.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The release of the library that is running, such as "1.0.0". */
const char *jitscope_version(void);

/* Agents */

/** One engine's handle. All the agents of a process share its sinks. */
struct jitscope_agent;

/** The built-in listeners, each with its name in the JITSCOPE_SINKS variable. */
enum jitscope_sink {
    JITSCOPE_SINK_RUN = 1 << 0,      /**< "run": on by itself under `jitscope run`. */
    JITSCOPE_SINK_ATTACH = 1 << 1,   /**< "attach": keeps the code where `jitscope attach` will find it. */
    JITSCOPE_SINK_PERFMAP = 1 << 2,  /**< "perfmap": names, in /tmp/perf-PID.map. */
    JITSCOPE_SINK_JITDUMP = 1 << 3,  /**< "jitdump": code, lines and unwind data for `perf inject`. */
    JITSCOPE_SINK_GDB = 1 << 4,      /**< "gdb": on by itself in a program that GDB started. */
    JITSCOPE_SINK_VTUNE = 1 << 5,    /**< "vtune": on by itself under VTune. */
    JITSCOPE_SINK_OPROFILE = 1 << 6, /**< "oprofile": on by itself while operf or oprofiled runs. */
};

enum jitscope_agent_flags {
    /** Check and remember all code even while nothing listens, for listeners that are added later. Without
       it, they miss code that was reported while nothing listened, and the functions of images that were only
       taken whole. */
    JITSCOPE_AGENT_KEEP_CODE = 1 << 0,
};

/** Zero the struct first: every field but its size is optional. */
struct jitscope_options {
    size_t struct_size;      /**< `sizeof(struct jitscope_options)`. Later releases only append fields. */
    const char *module;      /**< The engine's name: the module of code that gives none. */
    uint32_t sinks;          /**< Sinks to turn on, besides those detected and those in JITSCOPE_SINKS. */
    uint32_t excluded_sinks; /**< Sinks that neither detection nor JITSCOPE_SINKS may turn on. */
    uint64_t flags;          /**< Any of `enum jitscope_agent_flags`. */

    /** Where the jitdump's folder is made; NULL for $JITDUMPDIR, or else /tmp. The first agent to turn that
        sink on decides. */
    const char *jitdump_directory;

    /** Is told, in one line with no newline, why a description was refused or a listener is off. Without it
        nothing is printed, unless JITSCOPE_SINKS asks for a sink that does not work. */
    void (*log)(void *context, const char *message);
    void *log_context;
};

/** Opens an agent. `options` may be NULL. A sink that cannot start is logged and is not a failure.
 *
 * Returns 0, -EINVAL, -E2BIG if the options use a field of a later release, or -ENOMEM. On failure
 * `*agent_out` is NULL, which every function here refuses harmlessly.
 */
int jitscope_agent_open(const struct jitscope_options *options, struct jitscope_agent **agent_out);

/** Unloads the agent's code, closes its listeners and frees it. `agent` may be NULL. No other thread may
 * still be using it. */
void jitscope_agent_close(struct jitscope_agent *agent);

/** Turns one sink on, and gives it the live code that the agent remembers.
 *
 * Returns 0, also if it was on; -ENOTSUP if this build leaves it out; -ENODEV if its tool is not there;
 * -EINVAL; or the error that kept it from starting. The log says more.
 */
int jitscope_agent_enable(struct jitscope_agent *agent, enum jitscope_sink sink);

/** The sinks that are on now, as a set of `enum jitscope_sink`; 0 for a NULL agent. */
uint32_t jitscope_agent_sinks(const struct jitscope_agent *agent);

enum jitscope_want {
    JITSCOPE_WANT_NAMES = 1 << 0, /**< Set whenever anything listens. */
    JITSCOPE_WANT_LINES = 1 << 1,
    JITSCOPE_WANT_INLINES = 1 << 2,
    JITSCOPE_WANT_UNWIND = 1 << 3,
};

/** What is worth building for a report now, as a set of `enum jitscope_want`; 0 for a NULL agent. It is as
 * cheap as reading a variable. */
uint32_t jitscope_agent_wants(const struct jitscope_agent *agent);

/* Functions */

/** Reports code that is about to run. Functions of this agent that it overlaps are unloaded first.
 *
 * While nothing listens, only the name and the presence of a place are checked, and nothing is remembered.
 * Returns 0, -EINVAL for an inconsistent description, -E2BIG past a limit or for a field of a later release,
 * or -ENOMEM.
 */
int jitscope_code_load(struct jitscope_agent *agent, const struct jitscope_code *code);

/** Reports that the function whose entry point was `from` now lies at `to`, where its bytes already are.
 *
 * All its ranges move by the same distance, and its lines and unwind data follow. Other functions that it
 * lands on are unloaded. Returns 0, -EINVAL, -ENOMEM, or -ENOENT if something listens but no such function is
 * known.
 */
int jitscope_code_move(struct jitscope_agent *agent, const void *from, const void *to);

/** Reports that the function with this entry point will not run again.
 *
 * Returns 0, -EINVAL, or -ENOENT if something listens but no such function is known. That is harmless for one
 * that was reported before anything listened, or that a later function has replaced.
 */
int jitscope_code_unload(struct jitscope_agent *agent, const void *entry);

/* Whole ELF objects. A JIT reports these through <jitscope/object.h>, which fills all this in. */

/** A section of an image that was loaded. */
struct jitscope_image_section {
    const char *name;
    uint32_t index; /**< In the image's section headers. */
    uint32_t type;  /**< ELF's `sh_type`. */
    uint64_t flags; /**< ELF's `sh_flags`. */
    uint64_t address;
    uint64_t size;
    uint64_t file_offset;
};

struct jitscope_image {
    size_t struct_size; /**< `sizeof(struct jitscope_image)`. Later releases only append fields. */
    uint64_t key;       /**< The caller's name for it, unique among the agent's loaded images and objects. */
    const char *digest; /**< The MD5 of the bytes, in hex. */
    const char *module; /**< Groups its functions in reports; NULL for the agent's. */
    const char *tier;   /**< Of all its functions; may be NULL. */
    const void *bytes;  /**< The ELF file. */
    size_t size;
    const struct jitscope_image_section *sections;
    size_t section_count;

    /** Lists the image's functions. It is called at most once, and only if a listener does not take the image
        whole or the agent has JITSCOPE_AGENT_KEEP_CODE. The array stays the caller's and must last until
        `jitscope_image_load` returns; each item's `struct_size` is the distance to the next. Returns 0 or a
        negative errno. NULL if the functions are not known. */
    int (*list_functions)(void *context, const struct jitscope_code **functions_out, size_t *count_out);
    void *context;
};

/** Reports an object whose code is about to run: whole to the listeners that take it so, and function by
 * function to the rest. Its functions are unloaded with it, and in no other way; they cannot be moved,
 * and do not unload what they overlap.
 *
 * Returns what `jitscope_code_load` does, -EEXIST if the key is in use, or the failure of `list_functions`.
 */
int jitscope_image_load(struct jitscope_agent *agent, const struct jitscope_image *image);

/** Returns 0, or -ENOENT if something listens but no such image is known. */
int jitscope_image_unload(struct jitscope_agent *agent, uint64_t key);

/* Listeners */

/** What a listener is told. */
struct jitscope_event {
    size_t
        struct_size; /**< Of the running library's struct: check it before reading a later release's field. */
    uint64_t id;     /**< Of the function or image: not 0, kept across moves, never reused in a process. */
    uint64_t time;   /**< In nanoseconds of CLOCK_MONOTONIC. For code that was live before the listener came,
                        the time at which it reached its present place. */

    const struct jitscope_code *code; /**< On a load or a move: the function as it is now. */

    /** On a move or an unload: where the function was. */
    const struct jitscope_range *old_ranges;
    size_t old_range_count;

    /** On an image's load or unload. It and all it points to stay in place from the one to the other. */
    const struct jitscope_image *image;
};

/** What `after_fork` returns to be given the live code again. */
#define JITSCOPE_LISTENER_REPLAY 1

/** Zero the struct first: every callback is optional. One that returns a negative errno removes the listener.
 */
struct jitscope_listener {
    size_t struct_size; /**< `sizeof(struct jitscope_listener)`. Later releases only append fields. */
    const char *name;   /**< For the log. */
    void *context;
    uint64_t wants; /**< Any of `enum jitscope_want`. It may be given more, or less. */

    int (*code_load)(void *context, const struct jitscope_event *event);
    int (*code_move)(void *context, const struct jitscope_event *event);
    int (*code_unload)(void *context, const struct jitscope_event *event);

    /** A listener with `image_load` takes images whole, except those for which `takes_image` says false, as
       it must then do every time. It is given the functions of the others. */
    int (*image_load)(void *context, const struct jitscope_event *event);
    int (*image_unload)(void *context, const struct jitscope_event *event);
    bool (*takes_image)(void *context, const struct jitscope_image *image);

    /** Runs in the child of a fork. Returns 0, JITSCOPE_LISTENER_REPLAY or a negative errno. */
    int (*after_fork)(void *context);

    /** The last call, whether the listener was removed, failed, or its agent was closed. */
    void (*close)(void *context);
};

/** Adds a copy of a listener, and gives it the live code that the agent remembers. `id_out` may be NULL.
 *
 * Returns 0, -EINVAL, -E2BIG, -ENOMEM, or the listener's own failure on that code. After a failure, `close`
 * is not called.
 */
int jitscope_listener_add(struct jitscope_agent *agent, const struct jitscope_listener *listener,
                          uint64_t *id_out);

/** Closes a listener, which is not called again once this returns. Returns 0 or -ENOENT. */
int jitscope_listener_remove(struct jitscope_agent *agent, uint64_t id);

#ifdef __cplusplus
}
#endif

#endif
