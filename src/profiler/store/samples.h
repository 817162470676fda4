/* The records of the samples stream. Each holds only the frames that differ from its thread's previous sample
 * in the same chunk. */
#ifndef JITSCOPE_PROFILER_STORE_SAMPLES_H
#define JITSCOPE_PROFILER_STORE_SAMPLES_H

#include "profiler/store/layout.h"
#include "profiler/store/writer.h"

/* Zero it to start. */
struct jitscope_sample_encoder {
    uint64_t previous_time;
    struct jitscope_table previous_stacks; /* by tid */
};

/* Forgets the earlier samples, and frees all memory. */
void jitscope_sample_encoder_reset(struct jitscope_sample_encoder *encoder);

void jitscope_sample_encode(struct jitscope_buffer *body, struct jitscope_sample_encoder *encoder,
                            const struct jitscope_raw_sample *sample);

struct jitscope_sample_head {
    uint64_t time;
    uint32_t pid;
    uint32_t tid;
    uint32_t weight;
    bool cut_short;
    uint32_t shared_count; /* frames, from the root, that the previous sample gives */
    uint32_t new_count;    /* frames that follow, outermost first */
};

/* `previous_time` is that of the chunk's previous sample, or 0. */
struct jitscope_sample_head jitscope_sample_read_head(struct jitscope_reader *body, uint64_t previous_time);

static inline struct jitscope_raw_frame jitscope_sample_read_frame(struct jitscope_reader *body) {
    struct jitscope_raw_frame frame;
    frame.code = jitscope_reader_uleb(body);
    frame.position = jitscope_reader_uleb(body);
    return frame;
}

#endif
