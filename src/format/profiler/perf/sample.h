/* PERF_RECORD_SAMPLE, for record.c. */
#ifndef JITSCOPE_FORMAT_PROFILER_PERF_SAMPLE_H
#define JITSCOPE_FORMAT_PROFILER_PERF_SAMPLE_H

#include "base/reader.h"
#include "format/profiler/perf/record.h"

/* The fields that come first in a sample, up to its id. Returns its address, if it has one. */
const uint64_t *jitscope_perf_read_sample_head(struct jitscope_reader *body,
                                               const struct perf_event_attr *attributes,
                                               struct jitscope_perf_record *record);
void jitscope_perf_read_sample(struct jitscope_reader *body, const struct perf_event_attr *attributes,
                               struct jitscope_perf_record *record);

/* Gives a sample the user's part of a call chain. */
void jitscope_perf_take_chain(const uint64_t *words, size_t count, const struct perf_event_attr *attributes,
                              struct jitscope_perf_sample *sample);

#endif
