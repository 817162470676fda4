/* The recorder's insides: recorder.c drives it, tracking.c follows the processes, and code_events.c serves
 * the sources. */
#ifndef JITSCOPE_PROFILER_RECORDER_RECORDER_STATE_H
#define JITSCOPE_PROFILER_RECORDER_RECORDER_STATE_H

#include "profiler/recorder/recorder.h"
#include "profiler/recorder/waiter.h"
#include "profiler/resolve/objects.h"
#include "profiler/resolve/queue.h"
#include "profiler/store/writer.h"
#include "profiler/symbols/binary_files.h"

struct jitscope_source {
    const struct jitscope_source_type *type;
    void *state;
};

struct jitscope_recorder {
    struct jitscope_writer *writer;
    struct jitscope_sampler *sampler;
    struct jitscope_runtimes *runtimes;
    struct jitscope_queue *queue;
    struct jitscope_waiter waiter;
    JITSCOPE_ARRAY(struct jitscope_source) sources;
    struct jitscope_binary_files binaries;
    struct jitscope_objects objects;
    unsigned routes_with_unwind_data; /* a bit for each */
    struct jitscope_table processes;  /* by pid */
    struct jitscope_strings names;    /* of threads */
};

/* Calls a member of every source that has it. */
#define JITSCOPE_TELL_SOURCES(recorder, member, ...)                                                         \
    for (size_t source_index = 0; source_index < (recorder)->sources.count; source_index++) {                \
        const struct jitscope_source *source = &(recorder)->sources.items[source_index];                     \
        if (source->type->member)                                                                            \
            source->type->member(source->state, __VA_ARGS__);                                                \
    }

/* Ends the processes that are still running when the recording ends, as far as the sources know. */
void jitscope_recorder_forget_processes(struct jitscope_recorder *recorder, uint64_t time);

struct jitscope_known_thread {
    pid_t pid;
    pid_t tid;
};

struct jitscope_known_threads {
    JITSCOPE_ARRAY(struct jitscope_known_thread) list; /* those of one process are together */
};

/* Free `list.items`. */
struct jitscope_known_threads jitscope_recorder_list_threads(const struct jitscope_recorder *recorder);

#endif
