#ifndef JITSCOPE_BASE_CLOCK_H
#define JITSCOPE_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define JITSCOPE_MICROSECOND UINT64_C(1000)
#define JITSCOPE_MILLISECOND UINT64_C(1000000)
#define JITSCOPE_SECOND UINT64_C(1000000000)

static inline uint64_t jitscope_clock_nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * JITSCOPE_SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t jitscope_clock_read(clockid_t clock) {
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return jitscope_clock_nanoseconds(time);
}

/* The clock of every sample and code event. */
static inline uint64_t jitscope_clock_now(void) {
    return jitscope_clock_read(CLOCK_MONOTONIC);
}

#endif
