/* Follows the profiled processes through trace events, and tells the sources and the resolver. */
#ifndef JITSCOPE_PROFILER_RECORDER_TRACKING_H
#define JITSCOPE_PROFILER_RECORDER_TRACKING_H

#include "profiler/inspect/inspector.h"
#include "profiler/recorder/code_events.h"
#include "profiler/recorder/source_list.h"
#include "profiler/symbols/binary_files.h"
#include "profiler/vm/runtimes.h"

/* Set the pointers, which are borrowed, and zero the rest. */
struct jitscope_tracker {
    struct jitscope_writer *writer;
    struct jitscope_queue *queue;
    struct jitscope_code_events *code;
    const struct jitscope_source_list *sources;
    struct jitscope_runtimes *runtimes;
    struct jitscope_inspector *inspector; /* NULL unless the processes are live */

    struct jitscope_binary_files binaries;
    struct jitscope_table processes; /* by pid */
    struct jitscope_strings names;   /* of threads */
};

/* Only once the resolver has finished with the binaries. */
void jitscope_tracker_free(struct jitscope_tracker *tracker);

void jitscope_tracker_take(struct jitscope_tracker *tracker, const struct jitscope_trace_event *event);

/* Ends the processes that are still running when the recording ends, as far as the sources know. */
void jitscope_tracker_end_processes(struct jitscope_tracker *tracker, uint64_t time);

const struct jitscope_process *jitscope_tracker_find_process(const struct jitscope_tracker *tracker,
                                                             pid_t pid);
struct jitscope_known_threads jitscope_tracker_list_threads(const struct jitscope_tracker *tracker);

#endif
