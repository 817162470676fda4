/* The fields that samples and side-band records share. */
#ifndef JITSCOPE_FORMAT_PROFILER_PERF_FIELDS_H
#define JITSCOPE_FORMAT_PROFILER_PERF_FIELDS_H

#include "base/reader.h"
#include "format/profiler/perf/record.h"

static inline const uint64_t *jitscope_perf_read_words(struct jitscope_reader *body, uint64_t count) {
    body->failed |= body->position % sizeof(uint64_t) != 0;
    if (!jitscope_reader_expect(body, count, sizeof(uint64_t)))
        return NULL;
    return (const void *)jitscope_reader_bytes(body, count * sizeof(uint64_t));
}

/* Reads a field of one word, or gives 0 if the event does not have it. */
static inline uint64_t jitscope_perf_read_field(struct jitscope_reader *body,
                                                const struct perf_event_attr *attributes, uint64_t field) {
    return attributes->sample_type & field ? jitscope_reader_u64(body) : 0;
}

/* The thread, which is -1 if the event does not say, and the time. */
static inline void jitscope_perf_read_origin(struct jitscope_reader *body,
                                             const struct perf_event_attr *attributes,
                                             struct jitscope_perf_record *record) {
    bool has_thread = attributes->sample_type & PERF_SAMPLE_TID;
    record->pid = has_thread ? (pid_t)jitscope_reader_u32(body) : -1;
    record->reporter = record->tid = has_thread ? (pid_t)jitscope_reader_u32(body) : -1;
    record->time = jitscope_perf_read_field(body, attributes, PERF_SAMPLE_TIME);
    record->has_time = attributes->sample_type & PERF_SAMPLE_TIME;
}

#endif
