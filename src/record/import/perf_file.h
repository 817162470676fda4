/* perf.data, as a file or a piped stream, compressed or not. See
 * tools/perf/Documentation/perf.data-file-format.txt in the Linux source. */
#ifndef JITSCOPE_RECORD_IMPORT_PERF_FILE_H
#define JITSCOPE_RECORD_IMPORT_PERF_FILE_H

#include "record/import/perf_features.h"
#include "record/samplers/perf_records.h"

struct jitscope_perf_file {
    struct jitscope_reader bytes;
    size_t data_start;
    size_t data_end;
    bool is_unfinished; /* perf was killed, or the file has been cut off */

    /* A piped stream has these only once it has been walked. */
    JITSCOPE_ARRAY(struct perf_event_attr) events;
    struct jitscope_table event_by_id; /* its index plus one */
    struct jitscope_perf_features features;
    bool was_walked;
};

/* `bytes` are borrowed until it is closed. Close it also if this fails. */
int jitscope_perf_file_open(const void *bytes, size_t size, struct jitscope_error *error,
                            struct jitscope_perf_file *file_out);
void jitscope_perf_file_close(struct jitscope_perf_file *file);

/* The record is lent for the call, and `event` is an index. A negative result ends the walk. */
typedef int jitscope_perf_visitor(void *context, size_t event, struct jitscope_perf_record *record);

/* Visits the records that are of use in the file's order, which is not quite that of time. */
int jitscope_perf_file_walk(struct jitscope_perf_file *file, jitscope_perf_visitor *visit, void *context,
                            struct jitscope_error *error);

#endif
