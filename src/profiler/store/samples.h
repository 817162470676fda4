/* The records of the samples stream. Each holds only the frames that differ from its thread's previous sample
 * in the same chunk. A chunk spells out each thread and each frame once, and then refers to it by number, so
 * that a reader has to look it up only once. */
#ifndef JITSCOPE_PROFILER_STORE_SAMPLES_H
#define JITSCOPE_PROFILER_STORE_SAMPLES_H

#include "base/array.h"
#include "base/hash_index.h"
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
    uint64_t weight;
    uint32_t thread; /* its number in the chunk, from 1; or 0, and then the next two say which it is */
    uint32_t pid;
    uint32_t tid;
    unsigned flags;        /* as layout.h has them, with the state */
    uint32_t shared_count; /* frames, from the root, that the thread's previous sample gives */
    uint32_t new_count;    /* frames that follow, outermost first */
};

static inline struct jitscope_measure jitscope_sample_head_measure(const struct jitscope_sample_head *head) {
    bool counts_events = head->flags & JITSCOPE_SAMPLE_COUNTS_EVENTS;
    return (struct jitscope_measure){head->flags >> JITSCOPE_SAMPLE_STATE_SHIFT,
                                     counts_events ? 0 : head->weight, counts_events ? head->weight : 0};
}

/* Replaces the chunk's previous head, which starts zeroed. In version 1, the weight is a count of events of
   the user's state. */
static inline void jitscope_sample_read_head(struct jitscope_reader *body, unsigned version,
                                             struct jitscope_sample_head *head) {
    head->time += (uint64_t)jitscope_reader_sleb(body);
    head->thread = version < JITSCOPE_VERSION_WITH_NUMBERED_FRAMES ? 0 : jitscope_record_u32(body);
    if (!head->thread) {
        head->pid = jitscope_record_u32(body);
        head->tid = jitscope_record_u32(body);
    }
    head->weight =
        version == 1 ? jitscope_record_u32(body) : head->weight + (uint64_t)jitscope_reader_sleb(body);
    head->flags = jitscope_reader_uleb(body) & JITSCOPE_SAMPLE_KNOWN_FLAGS;
    if (version == 1)
        head->flags = (head->flags & JITSCOPE_SAMPLE_CUT_SHORT) | JITSCOPE_SAMPLE_COUNTS_EVENTS;
    head->shared_count = jitscope_record_u32(body);
    head->new_count = jitscope_record_u32(body);
    uint64_t depth = (uint64_t)head->shared_count + head->new_count;
    body->failed |= depth == 0 || depth > JITSCOPE_MAX_STACK_DEPTH ||
                    head->weight - 1 >= JITSCOPE_MAX_WEIGHT || head->time >= INT64_MAX;
}

/* A frame starts with a tag. Above the first of these bits it has a code; or, with that bit, above both, the
   index of a frame that the chunk has had. The second says that the tag also stands for callers of that
   frame. */
enum { JITSCOPE_TAG_IS_REPEAT = 1 << 0, JITSCOPE_TAG_HAS_CALLERS = 1 << 1 };

/* So that a chunk's size limits the memory that its frames take. */
enum { JITSCOPE_MOST_CALLERS_IN_TAG = 15 };

/* Zero it to start. */
struct jitscope_sample_encoder {
    uint64_t previous_time, previous_weight, previous_address;
    struct jitscope_table threads;                        /* by pid and tid */
    JITSCOPE_ARRAY(struct jitscope_spelled_frame) frames; /* those that were spelled out */
    struct jitscope_hash_index frame_numbers;
};

/* Forgets the earlier samples, and frees all memory. */
void jitscope_sample_encoder_reset(struct jitscope_sample_encoder *encoder);
void jitscope_sample_encode(struct jitscope_buffer *body, struct jitscope_sample_encoder *encoder,
                            const struct jitscope_raw_sample *sample);

#endif
