/* A sample's chain and stack, copied to follow some struct in one allocation. */
#ifndef JITSCOPE_PROFILER_RESOLVE_SAMPLE_COPY_H
#define JITSCOPE_PROFILER_RESOLVE_SAMPLE_COPY_H

#include <string.h>

#include "profiler/model/trace.h"

static inline size_t jitscope_sample_copy_size(const struct jitscope_trace_sample *sample) {
    return sample->chain_length * sizeof *sample->chain + sample->stack_size;
}

/* Makes the sample point into `words`. */
static inline void jitscope_sample_copy(struct jitscope_trace_sample *sample, uint64_t *words) {
    uint8_t *stack = (uint8_t *)(words + sample->chain_length);
    if (sample->chain_length)
        memcpy(words, sample->chain, sample->chain_length * sizeof *words);
    if (sample->stack_size)
        memcpy(stack, sample->stack, sample->stack_size);
    sample->chain = words;
    sample->stack = stack;
}

#endif
