/* perf's records as trace events, for a live run and for a replay alike. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_PERF_PERF_TRACE_H
#define JITSCOPE_PROFILER_SAMPLERS_PERF_PERF_TRACE_H

#include "format/profiler/perf/record.h"
#include "profiler/arch/arch.h"
#include "profiler/model/trace.h"

/* The `sample_regs_user` that covers the registers of a trace sample. */
uint64_t jitscope_perf_trace_register_mask(const struct jitscope_arch *arch);

/* Fails for a record that says what no trace event does. The event points where the record does. A
 * sample's measure is left to the caller, who knows what was counted. */
bool jitscope_perf_trace_convert(const struct jitscope_arch *arch, const struct jitscope_perf_record *record,
                                 struct jitscope_trace_event *event_out);

#endif
