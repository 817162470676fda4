/* Yields the records of a perf.data, each with its event and a time. */
#ifndef JITSCOPE_FORMAT_PROFILER_PERF_WALK_H
#define JITSCOPE_FORMAT_PROFILER_PERF_WALK_H

#include "format/profiler/perf/file.h"

struct jitscope_perf_walk;

/* NULL if memory runs out. The first walk of a piped stream also fills in the file's events and features. */
struct jitscope_perf_walk *jitscope_perf_walk_begin(struct jitscope_perf_file *file);
void jitscope_perf_walk_end(struct jitscope_perf_walk *walk);

/* Gives the records that are of use in the file's order, which is not quite that of time. One that has no
   time gets one that keeps its place. A sample with a group's counts is given for each event that has counted
   since the last.

   Returns 1, with an event's index and a record that lasts until the next call; 0 at the end; or a negative
   errno, after which the walk can only be ended. */
int jitscope_perf_walk_next(struct jitscope_perf_walk *walk, struct jitscope_error *error, size_t *event_out,
                            struct jitscope_perf_record *record_out);

#endif
