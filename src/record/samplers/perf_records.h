/* The kernel's perf_event records, as trace events. See perf_event_open(2). */
#ifndef JITSCOPE_RECORD_SAMPLERS_PERF_RECORDS_H
#define JITSCOPE_RECORD_SAMPLERS_PERF_RECORDS_H

#include <linux/perf_event.h>

#include "record/trace.h"

/* The `sample_regs_user` that covers the registers of a trace sample. */
uint64_t jitscope_perf_register_mask(void);

/* Reads one whole record, which is 8-aligned, of an event opened with `attributes`; it must have thread ids
   and times. The event points into the record. Returns false for a record that is malformed or of no use. */
bool jitscope_perf_record_parse(const struct perf_event_attr *attributes,
                                const struct perf_event_header *record,
                                struct jitscope_trace_event *event_out);

#endif
