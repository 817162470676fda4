/* The kernel's perf_event records, as trace events. See perf_event_open(2). */
#ifndef JITSCOPE_PROFILER_SAMPLERS_PERF_PERF_RECORDS_H
#define JITSCOPE_PROFILER_SAMPLERS_PERF_PERF_RECORDS_H

#include <linux/perf_event.h>

#include "profiler/model/trace.h"

/* The `sample_regs_user` that covers the registers of a trace sample. */
uint64_t jitscope_perf_register_mask(void);

/* Some records say what no trace event does. They use the member of `event` that is named here. */
enum jitscope_perf_subject {
    JITSCOPE_PERF_TRACE_EVENT,
    JITSCOPE_PERF_KERNEL_MAPPING,     /* `mapping`: the kernel's image, or a module */
    JITSCOPE_PERF_KERNEL_SYMBOL,      /* `mapping`: code that the kernel generated, such as a BPF program */
    JITSCOPE_PERF_KERNEL_SYMBOL_GONE, /* likewise */
    JITSCOPE_PERF_DEFERRED_CHAIN, /* `sample`: the chain of the thread's samples that have this `cookie` */
    JITSCOPE_PERF_LOSS_OF_EVENT,  /* `lost_samples`, which a trace event may have counted too */
};

/* The running totals of a group's events, or of one. Both arrays have an item at every `stride` words. */
struct jitscope_perf_counts {
    const uint64_t *values; /* NULL if the sample has none */
    const uint64_t *ids;
    size_t count;
    size_t stride;
};

struct jitscope_perf_record {
    enum jitscope_perf_subject subject;
    struct jitscope_trace_event event;
    bool has_time;
    uint16_t mode;  /* PERF_RECORD_MISC_USER and the like */
    uint64_t id;    /* of the event that was opened; 0 if the record does not say */
    pid_t reporter; /* the thread in which it was written */

    /* Of a sample. Its chain is only the user's part, and may be empty. */
    uint64_t address;
    uint64_t period;
    struct jitscope_perf_counts counts;
    bool has_callers; /* its event asks for them */
    bool is_deferred; /* its chain comes in a record of its own, when the thread leaves the kernel */
    uint64_t cookie;

    /* Of a mapping. */
    uint64_t inode_generation;
    const uint8_t *build_id;
    size_t build_id_size;
};

static inline bool jitscope_perf_record_is_sample(const struct jitscope_perf_record *record) {
    return record->subject == JITSCOPE_PERF_TRACE_EVENT && record->event.kind == JITSCOPE_TRACE_SAMPLE;
}

static inline bool jitscope_perf_record_is_of_guest(const struct jitscope_perf_record *record) {
    return record->mode == PERF_RECORD_MISC_GUEST_KERNEL || record->mode == PERF_RECORD_MISC_GUEST_USER;
}

/* Reads one whole record, which is 8-aligned, of an event opened with `attributes`.
   The result points into the record. Returns 1; 0 for a record of no use; or -EINVAL for a malformed one. */
int jitscope_perf_record_parse(const struct perf_event_attr *attributes,
                               const struct perf_event_header *header,
                               struct jitscope_perf_record *record_out);

/* Gives a sample the user's part of a call chain. */
void jitscope_perf_take_chain(const uint64_t *words, size_t count, const struct perf_event_attr *attributes,
                              struct jitscope_trace_sample *sample);

/* The `id` of a record, given the attributes of any event of its file: perf keeps it in one place for all. */
uint64_t jitscope_perf_record_id(const struct perf_event_attr *attributes,
                                 const struct perf_event_header *header);

#endif
