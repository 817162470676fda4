/* Recordings: how they are written, stored and read. docs/formats/recording.md gives the format.
 *
 * A recording is a run of self-contained segments, each a run of compressed chunks. writer.h makes them, and
 * restate.h starts each segment with the code that is still live. Functions of binaries are stored by name
 * and JIT code by address, since a JIT may describe code long after it ran.
 *
 * Opening one reads its events into a code map (catalog.h), names each sampled address once (sites.h), and
 * reads the lines of that code alone. What stays in memory is the tables below, which grow with the program
 * and not with the run. Samples are only ever streamed (stream.h). Times are nanoseconds from the start. */
#ifndef JITSCOPE_PROFILER_STORE_RECORDING_H
#define JITSCOPE_PROFILER_STORE_RECORDING_H

#include "base/array.h"
#include "base/error.h"
#include "base/strings.h"
#include "profiler/model/location.h"
#include "profiler/model/sample.h"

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
    uint32_t crc32;      /* zlib's */
    const void *outline; /* as source_outline.h writes it; may be empty */
    size_t outline_size;
};

struct jitscope_recording {
    const char *command;
    const char *public_command; /* with no argument but the names of files; "" if that is not known */
    const char *sampler;        /* "cycles", "cpu-clock", "timer" */
    uint32_t machine;           /* ELF e_machine */
    uint64_t started;           /* nanoseconds since 1970 */
    uint64_t duration;
    uint64_t total_weight;                        /* of the samples that are given */
    uint64_t state_weights[JITSCOPE_STATE_COUNT]; /* the same, by state */
    uint64_t lost_samples;
    bool has_waits;              /* it was made with --wall */
    bool is_wall;                /* and its samples off the CPU are given too */
    bool gives_branches;         /* see JITSCOPE_LOAD_BRANCHES */
    struct jitscope_usage usage; /* zero if the kernel's count is not known, as in an import */

    /* How often samples were meant to be taken. Each has a weight of its own, so these two serve only to
       word a sum of weights as a number of samples. */
    double frequency; /* for each second of CPU time; 0 if the samples count events */
    double period;    /* the weight of a usual sample; 0 if they count an unknown number of events */
    bool has_unequal_periods;

    /* The weight of a second: 10^9, or a hair less where version 1's ticks were no whole nanoseconds. */
    double second;

    /* All that a reader should be told beside the figures, as whole sentences: lost samples, a torn dump, a
       recording that ends early, ambiguous names, stacks cut short, much unnamed code and what to do about
       it. */
    JITSCOPE_ARRAY(const char *) notes;

    JITSCOPE_ARRAY(struct jitscope_thread) threads; /* those with samples */
    JITSCOPE_ARRAY(struct jitscope_site) sites;
    JITSCOPE_ARRAY(struct jitscope_frame) frames;
    JITSCOPE_ARRAY(struct jitscope_function) functions; /* also those with no samples */
    JITSCOPE_ARRAY(struct jitscope_compilation) compilations;
    JITSCOPE_ARRAY(struct jitscope_recorded_object) objects;
    JITSCOPE_ARRAY(struct jitscope_recorded_event) events; /* by time; only with JITSCOPE_LOAD_EVENTS */
    JITSCOPE_ARRAY(struct jitscope_source_file) source_files;

    struct jitscope_sample_stream *samples;
    struct jitscope_strings texts;
    struct jitscope_arena arena;
};

/* Whether weights are durations, and not counts of events. */
static inline bool jitscope_recording_is_timed(const struct jitscope_recording *recording) {
    return recording->frequency > 0;
}

static inline double jitscope_recording_seconds(const struct jitscope_recording *recording, uint64_t weight) {
    return jitscope_recording_is_timed(recording) ? (double)weight / recording->second : 0;
}

/* The samples that a sum of weights counts for. */
static inline double jitscope_recording_samples(const struct jitscope_recording *recording, uint64_t weight) {
    return (double)weight / JITSCOPE_MAX(recording->period, 1);
}

/* The same for a person to read: rounded, but not to 0. */
static inline uint64_t jitscope_recording_whole_samples(const struct jitscope_recording *recording,
                                                        uint64_t weight) {
    double rounded = JITSCOPE_MIN(jitscope_recording_samples(recording, weight) + 0.5, (double)INT64_MAX);
    return JITSCOPE_MAX((uint64_t)rounded, (uint64_t)(weight > 0));
}

static inline uint64_t jitscope_recording_cpu_weight(const struct jitscope_recording *recording) {
    return recording->state_weights[JITSCOPE_STATE_USER] + recording->state_weights[JITSCOPE_STATE_KERNEL];
}

/* The kernel's count, and any time that the samples have beyond it: the count lacks children that were not
   reaped, and all since its last reading if the recorder was killed. */
struct jitscope_usage jitscope_recording_cpu_time(const struct jitscope_recording *recording);

/* If not, system time may just not have been sampled, and must not be said to be zero. */
static inline bool jitscope_recording_knows_system_time(const struct jitscope_recording *recording) {
    return jitscope_recording_is_timed(recording) && (recording->usage.user || recording->usage.system ||
                                                      recording->state_weights[JITSCOPE_STATE_KERNEL]);
}

/* A site's innermost frame. */
static inline const struct jitscope_frame *jitscope_site_leaf(const struct jitscope_recording *recording,
                                                              uint32_t site) {
    const struct jitscope_site *it = &recording->sites.items[site];
    return &recording->frames.items[it->first_frame + it->frame_count - 1];
}

/* Whether the sample's stack is known to have held for all of its duration, which may be minutes. Any other
   was seen at one instant, and belongs to that instant. */
static inline bool jitscope_sample_is_stretch(const struct jitscope_recording *recording,
                                              const struct jitscope_sample *sample) {
    if (!sample->measure.duration || !jitscope_state_is_on_cpu(sample->measure.state))
        return sample->measure.duration > 0;
    uint32_t function = jitscope_site_leaf(recording, jitscope_sample_leaf(sample))->function;
    return sample->had_mark || recording->functions.items[function].is_mark;
}

enum jitscope_load_flags {
    JITSCOPE_LOAD_EVENTS = 1 << 0,
    JITSCOPE_LOAD_ALL_DETAILS = 1 << 1,
    JITSCOPE_LOAD_NO_CACHE = 1 << 2, /* for a caller that will hardly go through the samples */
    JITSCOPE_LOAD_CPU_TIME = 1 << 3, /* leaves out the samples off the CPU */
    /* If the recording has branch stacks, they are its samples: the sites of each are where its branches came
       from and went to, oldest first. */
    JITSCOPE_LOAD_BRANCHES = 1 << 4,
};

/* A damaged or unfinished file gives all that can be trusted, and a note. */
int jitscope_recording_load(const char *path, unsigned flags, struct jitscope_error *error,
                            struct jitscope_recording **recording_out);
int jitscope_recording_load_open(int fd, unsigned flags, struct jitscope_error *error,
                                 struct jitscope_recording **recording_out);
/* The bytes are borrowed until the recording is freed. */
int jitscope_recording_parse(const void *bytes, size_t size, unsigned flags, struct jitscope_error *error,
                             struct jitscope_recording **recording_out);
void jitscope_recording_free(struct jitscope_recording *recording);

/* Zero it to start. It holds memory until it has given its last sample. */
struct jitscope_sample_cursor {
    struct jitscope_sample_pass *pass;
    struct jitscope_sample altered; /* room for a caller that passes a sample on with another weight */
};

/* Gives the samples in the order in which they were written, which is only roughly that of time; then NULL.
 * A sample is lent until the next call. */
const struct jitscope_sample *jitscope_recording_next_sample(const struct jitscope_recording *recording,
                                                             struct jitscope_sample_cursor *cursor);

#endif
