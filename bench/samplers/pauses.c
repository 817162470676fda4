/* Reads the clock for two seconds at the bottom of a deep stack, and prints the share of that time for which
 * something held it up. */
#include <stdio.h>

#include "base/clock.h"

enum { FRAMES = 50, FRAME_SIZE = 1024 };

#define DURATION (2 * JITSCOPE_SECOND)
#define SHORTEST_PAUSE (2 * JITSCOPE_MICROSECOND)

static uint64_t time_paused(void) {
    uint64_t start = jitscope_clock_now(), paused = 0;
    for (uint64_t before = start, now; (now = jitscope_clock_now()) - start < DURATION; before = now)
        paused += now - before >= SHORTEST_PAUSE ? now - before : 0;
    return paused;
}

__attribute__((noinline)) static uint64_t descend(unsigned frames) {
    volatile uint8_t frame[FRAME_SIZE] = {0};
    uint64_t paused = frames ? descend(frames - 1) : time_paused();
    return paused + frame[0];
}

int main(void) {
    printf("%f\n", (double)descend(FRAMES) / (double)DURATION);
    return 0;
}
