/* perf.data, as a file, a folder or a piped stream, compressed or not. See
 * tools/perf/Documentation/perf.data-file-format.txt in the Linux source.
 *
 * file.c reads the header, and features.c the sections that describe the run. walk.h then yields the records:
 * stream.c cuts and expands them, and record.c parses each, as it does those of a live ring. All work on
 * borrowed bytes, and none knows a CPU. They need zstd, and so are a library apart from the other formats.
 */
#ifndef JITSCOPE_FORMAT_PROFILER_PERF_FILE_H
#define JITSCOPE_FORMAT_PROFILER_PERF_FILE_H

#include "format/profiler/perf/features.h"
#include "format/profiler/perf/record.h"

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

/* Borrows `name` and `bytes` likewise. Returns 0 or -ENOMEM. */
int jitscope_perf_file_add_part(struct jitscope_perf_file *file, const char *name, const void *bytes,
                                size_t size);

/* Returns 0, -EINVAL if the event is malformed or one too many, or -ENOMEM. */
int jitscope_perf_file_add_event(struct jitscope_perf_file *file, struct jitscope_reader attributes,
                                 struct jitscope_reader ids);

/* What perf calls an event, once the file has been walked. The name lasts as long as the file; it is NULL if
 * memory runs out. */
const char *jitscope_perf_file_name_event(struct jitscope_perf_file *file, size_t event);

/* Whether the event's periods are nanoseconds of CPU time. */
static inline bool jitscope_perf_event_is_clock(const struct perf_event_attr *event) {
    return event->type == PERF_TYPE_SOFTWARE &&
           (event->config == PERF_COUNT_SW_CPU_CLOCK || event->config == PERF_COUNT_SW_TASK_CLOCK);
}

#endif
