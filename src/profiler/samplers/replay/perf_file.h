/* perf.data, as a file, a folder or a piped stream, compressed or not. See
 * tools/perf/Documentation/perf.data-file-format.txt in the Linux source. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_REPLAY_PERF_FILE_H
#define JITSCOPE_PROFILER_SAMPLERS_REPLAY_PERF_FILE_H

#include "profiler/samplers/perf/perf_records.h"
#include "profiler/samplers/replay/perf_features.h"

/* A run of records. `perf record --threads` writes one more for each thread, in a file of its own. */
struct jitscope_perf_part {
    const char *name; /* of that file; NULL for the first part */
    struct jitscope_reader records;
};

struct jitscope_perf_file {
    struct jitscope_reader bytes;
    JITSCOPE_ARRAY(struct jitscope_perf_part) parts;
    bool is_unfinished; /* perf was killed, or the file has been cut off */

    /* A piped stream has these only once it has been walked. */
    JITSCOPE_ARRAY(struct perf_event_attr) events;
    struct jitscope_table event_by_id;   /* its index plus one */
    struct jitscope_table updated_names; /* by an event's index */
    struct jitscope_perf_features features;
    bool was_walked;
};

/* `bytes` are borrowed until it is closed. Close it also if this fails. */
int jitscope_perf_file_open(const void *bytes, size_t size, struct jitscope_error *error,
                            struct jitscope_perf_file *file_out);
void jitscope_perf_file_close(struct jitscope_perf_file *file);

/* Borrows `name` and `bytes` likewise. */
void jitscope_perf_file_add_part(struct jitscope_perf_file *file, const char *name, const void *bytes,
                                 size_t size);

/* Fails if the event is malformed, or one too many. */
bool jitscope_perf_file_add_event(struct jitscope_perf_file *file, struct jitscope_reader attributes,
                                  struct jitscope_reader ids);

/* The record is lent for the call, and `event` is an index. A negative result ends the walk. */
typedef int jitscope_perf_visitor(void *context, size_t event, struct jitscope_perf_record *record);

/* Visits the records that are of use in the file's order, which is not quite that of time. One that has no
   time gets one that keeps its place. A sample with a group's counts is visited for each event that has
   counted since the last. */
int jitscope_perf_file_walk(struct jitscope_perf_file *file, jitscope_perf_visitor *visit, void *context,
                            struct jitscope_error *error);

/* What perf calls an event, once the file has been walked. The name lasts as long as the file. */
const char *jitscope_perf_file_name_event(struct jitscope_perf_file *file, size_t event);

/* Whether the event's periods are nanoseconds of CPU time. */
static inline bool jitscope_perf_event_is_clock(const struct perf_event_attr *event) {
    return event->type == PERF_TYPE_SOFTWARE &&
           (event->config == PERF_COUNT_SW_CPU_CLOCK || event->config == PERF_COUNT_SW_TASK_CLOCK);
}

#endif
