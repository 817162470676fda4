/* A sample's chains, branches, capture and stack, copied to follow some struct in one allocation. */
#ifndef JITSCOPE_PROFILER_RESOLVE_SAMPLE_COPY_H
#define JITSCOPE_PROFILER_RESOLVE_SAMPLE_COPY_H

#include <string.h>

#include "profiler/model/trace.h"

static inline size_t jitscope_sample_copy_size(const struct jitscope_trace_sample *sample) {
    return (sample->chain_length + sample->kernel_chain_length + sample->capture.word_count +
            sample->branch_end_count) *
               sizeof(uint64_t) +
           sample->stack_size;
}

/* Makes the sample point into `words`. */
static inline void jitscope_sample_copy(struct jitscope_trace_sample *sample, uint64_t *words) {
    uint64_t *in_kernel = words + sample->chain_length, *captured = in_kernel + sample->kernel_chain_length;
    uint64_t *branch_ends = captured + sample->capture.word_count;
    uint8_t *stack = (uint8_t *)(branch_ends + sample->branch_end_count);
    if (sample->chain_length)
        memcpy(words, sample->chain, sample->chain_length * sizeof *words);
    if (sample->kernel_chain_length)
        memcpy(in_kernel, sample->kernel_chain, sample->kernel_chain_length * sizeof *words);
    if (sample->capture.word_count)
        memcpy(captured, sample->capture.words, sample->capture.word_count * sizeof *words);
    if (sample->branch_end_count)
        memcpy(branch_ends, sample->branch_ends, sample->branch_end_count * sizeof *words);
    if (sample->stack_size)
        memcpy(stack, sample->stack, sample->stack_size);
    sample->chain = words;
    sample->kernel_chain = in_kernel;
    sample->capture.words = captured;
    sample->branch_ends = branch_ends;
    sample->stack = stack;
}

#endif
