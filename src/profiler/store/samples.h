/* The records of the samples stream. Each holds only the frames that differ from its thread's previous sample
 * in the same chunk. */
#ifndef JITSCOPE_PROFILER_STORE_SAMPLES_H
#define JITSCOPE_PROFILER_STORE_SAMPLES_H

#include "base/table.h"
#include "profiler/model/sample.h"
#include "profiler/model/terms.h"
#include "profiler/store/layout.h"

/* One frame of a sample. A caller's address is that of its call: the return address less one. */
struct jitscope_raw_frame {
    uint64_t code;     /* the id of a function that was written by name, or 0 for an address */
    uint64_t position; /* the offset in that function, or the address */
};

struct jitscope_raw_sample {
    uint64_t time;
    pid_t pid;
    pid_t tid;
    struct jitscope_measure measure; /* whose weight is not 0 */
    bool cut_short;
    const struct jitscope_raw_frame *frames; /* innermost first */
    size_t frame_count;                      /* from 1 to JITSCOPE_MAX_STACK_DEPTH */
};

/* Three days, and far more events than a counter's period. Sums of weights have room for many such. */
#define JITSCOPE_MAX_WEIGHT (UINT64_C(1) << 48)

/* A record up to its frames. */
struct jitscope_sample_head {
    uint64_t time;
    uint32_t pid;
    uint32_t tid;
    struct jitscope_measure measure;
    bool cut_short;
    uint32_t shared_count; /* frames, from the root, that the thread's previous sample gives */
    uint32_t new_count;    /* frames that follow, outermost first */
};

/* `previous` is the chunk's previous head, or zeroed. */
void jitscope_sample_put_head(struct jitscope_buffer *body, const struct jitscope_sample_head *head,
                              const struct jitscope_sample_head *previous);

/* Replaces the previous head. From version 1, the measure is a count of `events` of the user's state. */
static inline void jitscope_sample_read_head(struct jitscope_reader *body, unsigned version,
                                             struct jitscope_sample_head *head) {
    head->time += (uint64_t)jitscope_reader_sleb(body);
    head->pid = jitscope_record_u32(body);
    head->tid = jitscope_record_u32(body);
    uint64_t weight = version == 1
                          ? jitscope_record_u32(body)
                          : jitscope_measure_weight(head->measure) + (uint64_t)jitscope_reader_sleb(body);
    uint64_t flags = jitscope_reader_uleb(body);
    if (version == 1)
        flags = (flags & JITSCOPE_SAMPLE_CUT_SHORT) | JITSCOPE_SAMPLE_COUNTS_EVENTS;
    bool counts_events = flags & JITSCOPE_SAMPLE_COUNTS_EVENTS;
    head->measure = (struct jitscope_measure){flags >> JITSCOPE_SAMPLE_STATE_SHIFT & JITSCOPE_STATE_WAITING,
                                              counts_events ? 0 : weight, counts_events ? weight : 0};
    head->cut_short = flags & JITSCOPE_SAMPLE_CUT_SHORT;
    head->shared_count = jitscope_record_u32(body);
    head->new_count = jitscope_record_u32(body);
    uint64_t depth = (uint64_t)head->shared_count + head->new_count;
    body->failed |= depth == 0 || depth > JITSCOPE_MAX_STACK_DEPTH || weight - 1 >= JITSCOPE_MAX_WEIGHT ||
                    head->time >= INT64_MAX;
}

static inline struct jitscope_raw_frame jitscope_sample_read_frame(struct jitscope_reader *body) {
    struct jitscope_raw_frame frame;
    frame.code = jitscope_reader_uleb(body);
    frame.position = jitscope_reader_uleb(body);
    return frame;
}

/* Zero it to start. */
struct jitscope_sample_encoder {
    struct jitscope_sample_head previous;
    struct jitscope_table previous_stacks; /* by pid and tid */
};

/* Forgets the earlier samples, and frees all memory. */
void jitscope_sample_encoder_reset(struct jitscope_sample_encoder *encoder);
void jitscope_sample_encode(struct jitscope_buffer *body, struct jitscope_sample_encoder *encoder,
                            const struct jitscope_raw_sample *sample);

#endif
