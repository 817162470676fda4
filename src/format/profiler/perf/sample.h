/* PERF_RECORD_SAMPLE. */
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

/* Whether a call chain of this length has reached its event's limit. */
static inline bool jitscope_perf_chain_is_cut(const struct perf_event_attr *attributes, size_t length) {
    return length >= (attributes->sample_max_stack ? attributes->sample_max_stack : PERF_MAX_STACK_DEPTH);
}

/* Gives a sample the user's part of a call chain. */
void jitscope_perf_take_chain(const uint64_t *words, size_t count, const struct perf_event_attr *attributes,
                              struct jitscope_perf_sample *sample);

#endif
