/* Takes a sample of a stopped thread. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_TIMER_CAPTURE_H
#define JITSCOPE_PROFILER_SAMPLERS_TIMER_CAPTURE_H

#include "profiler/arch/thread.h"
#include "profiler/samplers/sampler.h"

enum { JITSCOPE_MAX_CHAIN_LENGTH = 1024 };

struct jitscope_capture {
    uint64_t chain[JITSCOPE_MAX_CHAIN_LENGTH];
    uint8_t stack[JITSCOPE_STACK_COPY_SIZE];
    uint8_t window[JITSCOPE_STACK_COPY_SIZE]; /* onto the stack beyond the copy */
};

/* The sample points into `capture`. */
struct jitscope_trace_sample jitscope_capture_sample(struct jitscope_capture *capture, pid_t tid,
                                                     const struct jitscope_thread_state *state);

#endif
