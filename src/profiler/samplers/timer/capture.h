/* Takes a sample of a stopped thread. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_TIMER_CAPTURE_H
#define JITSCOPE_PROFILER_SAMPLERS_TIMER_CAPTURE_H

#include <sys/user.h>

#include "profiler/recorder/sampler.h"

struct jitscope_capture {
    uint64_t chain[JITSCOPE_MAX_STACK_DEPTH];
    uint8_t stack[JITSCOPE_STACK_COPY_SIZE];
    uint8_t window[JITSCOPE_STACK_COPY_SIZE]; /* onto the stack beyond the copy */
};

static inline bool jitscope_registers_are_64_bit(const struct user_regs_struct *registers) {
    enum { LONG_MODE_SEGMENT = 0x33 };
    return registers->cs == LONG_MODE_SEGMENT;
}

static inline bool jitscope_registers_in_system_call(const struct user_regs_struct *registers) {
    return (int64_t)registers->orig_rax >= 0;
}

/* The sample points into `capture`. */
struct jitscope_trace_sample jitscope_capture_sample(struct jitscope_capture *capture, pid_t tid,
                                                     const struct user_regs_struct *registers);

#endif
