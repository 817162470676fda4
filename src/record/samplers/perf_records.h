/* The kernel's perf_event records, as trace events. See perf_event_open(2). */
#ifndef JITSCOPE_RECORD_SAMPLERS_PERF_RECORDS_H
#define JITSCOPE_RECORD_SAMPLERS_PERF_RECORDS_H

#include <linux/perf_event.h>

#include "record/trace.h"

/* The `sample_regs_user` that covers the registers of a trace sample. */
uint64_t jitscope_perf_register_mask(void);

struct jitscope_perf_record {
    struct jitscope_trace_event event; /* its time is 0 if the record has none */
    uint64_t id;                       /* of the event that was opened; 0 if the record does not say */
    pid_t reporter;                    /* the thread in which it was written */

    /* Of a sample. */
    uint64_t period;
    bool in_kernel; /* its chain is then empty unless the thread's own state was recorded too */

    /* Of a mapping. */
    uint64_t inode_generation;
    const uint8_t *build_id;
    size_t build_id_size;
};

/* Reads one whole record, which is 8-aligned, of an event opened with `attributes`; it must have thread ids.
   The result points into the record. Returns 1; 0 for a record of no use; or -EINVAL for a malformed one. */
int jitscope_perf_record_parse(const struct perf_event_attr *attributes,
                               const struct perf_event_header *header,
                               struct jitscope_perf_record *record_out);

/* The `id` of a record, given the attributes of any event of its file: perf keeps it in one place for all. */
uint64_t jitscope_perf_record_id(const struct perf_event_attr *attributes,
                                 const struct perf_event_header *header);

#endif
