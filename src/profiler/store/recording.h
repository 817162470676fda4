/* A recording in memory, with every sample already named by address and time. Views only read it.
 *
 * Parts refer to each other by index. Times are nanoseconds from the recording's start. Texts are never NULL
 * ("" if unknown), equal texts are equal pointers, and they may hold any bytes: show them through
 * base/text.h.
 */
#ifndef JITSCOPE_PROFILER_STORE_RECORDING_H
#define JITSCOPE_PROFILER_STORE_RECORDING_H

#include <stdbool.h>
#include <stdint.h>

#include <jitscope/code.h>

#include "base/array.h"
#include "base/error.h"
#include "base/strings.h"
#include "profiler/model/terms.h"

#define JITSCOPE_NONE UINT32_MAX
#define JITSCOPE_NEVER UINT64_MAX

enum jitscope_function_kind {
    JITSCOPE_FUNCTION_NATIVE,
    JITSCOPE_FUNCTION_JIT,
    JITSCOPE_FUNCTION_UNNAMED,   /* "[unknown]": code in no file, which nothing described */
    JITSCOPE_FUNCTION_AMBIGUOUS, /* "[ambiguous: a | b]": a perf map gave several names and no way to choose
                                  */
};

/* What a person calls a function: all of its compilations, tiers and inlined copies, in every process. */
struct jitscope_function {
    const char *name;   /* demangled, and without the runtime's tier mark or location */
    const char *module; /* a binary's path, the JIT's own module name, or "[jit]" */
    const char *file;
    uint32_t line;
    enum jitscope_function_kind kind;
};

/* A place that the code calls or jumps to, outside itself. */
struct jitscope_label {
    uint64_t address;
    const char *name;
};

struct jitscope_details {
    /* Ranges (as first loaded; `bytes` is NULL if they were not saved), lines and inlined calls. Texts in it
       may be NULL, as in <jitscope/code.h>; format/profiler/code.h answers questions about it. */
    struct jitscope_code code;
    const struct jitscope_label *labels;
    size_t label_count;
};

/* One body of machine code. Every JIT compilation is here once, however many routes reported it; a function
   of a binary or of a JIT's ELF object is here only if it has samples, and native addresses are those of its
   file. */
struct jitscope_compilation {
    const char *symbol; /* the name as reported */
    const char *tier;
    const struct jitscope_details *details; /* NULL without samples, unless JITSCOPE_LOAD_ALL_DETAILS */
    uint64_t address;                       /* of the entry point, when first loaded */
    uint64_t loaded;
    uint64_t unloaded; /* or JITSCOPE_NEVER */
    uint32_t size;
    uint32_t function;
    uint32_t pid; /* 0 for native code */
    enum jitscope_route route;
};

/* One level of a stack as the source sees it. */
struct jitscope_frame {
    const char *file;
    uint32_t line; /* where this function was: the sampled line, or the line of its call */
    uint32_t function;
    bool inlined;
};

/* One machine-level frame: an instruction, and the functions active there. */
struct jitscope_site {
    uint32_t compilation; /* or JITSCOPE_NONE */
    uint32_t offset; /* within the instruction, counted as line rows are; for a caller, within its call */
    uint32_t
        first_frame; /* `frames` from here: the compiled function first, the innermost inlined call last */
    uint32_t frame_count; /* at least 1 */
};

/* Stacks form a tree in which each is stored once, after its caller. */
struct jitscope_stack {
    uint32_t caller; /* or JITSCOPE_NONE */
    uint32_t site;
};

struct jitscope_sample {
    uint64_t time;
    uint32_t thread;
    uint32_t stack;
    uint32_t weight; /* nearly always 1; see the recording's `mean_weight` */
    bool cut_short;  /* the stack does not reach the thread's start */
};

struct jitscope_thread {
    const char *name;
    const char *process_name;
    uint32_t pid;
    uint32_t tid;
};

/* An ELF image that a JIT handed over whole. */
struct jitscope_recorded_object {
    const char *name;
    const struct jitscope_recorded_section *sections;
    size_t section_count;
    uint64_t size;
    uint32_t pid;
    enum jitscope_route route;
};

enum jitscope_event_kind {
    JITSCOPE_EVENT_LOAD,
    JITSCOPE_EVENT_MOVE,
    JITSCOPE_EVENT_UNLOAD,
    JITSCOPE_EVENT_OBJECT_LOAD,
    JITSCOPE_EVENT_OBJECT_UNLOAD,
};

struct jitscope_recorded_event {
    uint64_t time;
    uint64_t address; /* the entry point after a load or a move */
    uint32_t subject; /* a compilation, or an object */
    enum jitscope_event_kind kind;
};

/* A source file as it was while recording. Files that could not be read then are not listed. */
struct jitscope_source_file {
    const char *file; /* as frames and line rows spell it */
    const char *path; /* absolute */
    uint64_t size;
    uint32_t crc32; /* zlib's */
};

struct jitscope_recording {
    const char *command;
    const char *public_command; /* with no argument but the names of files; "" if that is not known */
    const char *sampler;        /* "cycles", "cpu-clock", "timer" */
    uint32_t machine;           /* ELF e_machine */
    uint32_t mean_weight;       /* that counts as one sample: 1, unless the samples had unequal periods */
    double mean_period;         /* the events, or nanoseconds of CPU time, for each sample; 0 if unknown */
    double frequency;           /* samples for each second of CPU time; 0 if they count something else */
    uint64_t started;           /* nanoseconds since 1970 */
    uint64_t duration;
    uint64_t total_weight;
    uint64_t lost_samples;

    /* All that a reader should be told beside the figures, as whole sentences: lost samples, a torn dump, a
       recording that ends early, ambiguous names, stacks cut short, much unnamed code and what to do about
       it. */
    JITSCOPE_ARRAY(const char *) notes;

    JITSCOPE_ARRAY(struct jitscope_sample) samples; /* by time */
    JITSCOPE_ARRAY(struct jitscope_thread) threads; /* those with samples */
    JITSCOPE_ARRAY(struct jitscope_stack) stacks;
    JITSCOPE_ARRAY(struct jitscope_site) sites;
    JITSCOPE_ARRAY(struct jitscope_frame) frames;
    JITSCOPE_ARRAY(struct jitscope_function) functions; /* also those with no samples */
    JITSCOPE_ARRAY(struct jitscope_compilation) compilations;
    JITSCOPE_ARRAY(struct jitscope_recorded_object) objects;
    JITSCOPE_ARRAY(struct jitscope_recorded_event) events; /* by time; only with JITSCOPE_LOAD_EVENTS */
    JITSCOPE_ARRAY(struct jitscope_source_file) source_files;

    struct jitscope_strings texts;
    struct jitscope_arena arena;
};

/* The samples that a sum of weights counts for. */
static inline double jitscope_recording_samples(const struct jitscope_recording *recording, uint64_t weight) {
    return (double)weight / recording->mean_weight;
}

/* The same for a person to read: rounded, but not to 0. */
static inline uint64_t jitscope_recording_whole_samples(const struct jitscope_recording *recording,
                                                        uint64_t weight) {
    return JITSCOPE_MAX((weight + recording->mean_weight / 2) / recording->mean_weight,
                        (uint64_t)(weight > 0));
}

enum jitscope_load_flags {
    JITSCOPE_LOAD_EVENTS = 1 << 0,
    JITSCOPE_LOAD_ALL_DETAILS = 1 << 1,
};

/* A damaged or unfinished file gives what came before the damage, and a note. */
int jitscope_recording_load(const char *path, unsigned flags, struct jitscope_error *error,
                            struct jitscope_recording **recording_out);
int jitscope_recording_load_open(int fd, unsigned flags, struct jitscope_error *error,
                                 struct jitscope_recording **recording_out);
int jitscope_recording_parse(const void *bytes, size_t size, unsigned flags, struct jitscope_error *error,
                             struct jitscope_recording **recording_out);
void jitscope_recording_free(struct jitscope_recording *recording);

#endif
