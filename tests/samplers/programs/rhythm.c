/* rhythm MICROSECONDS: for a second, spends the first quarter of each such period in one function and the
 * rest in another, by the clock. */
#include <stdlib.h>

#include "base/clock.h"

static volatile unsigned sink;

__attribute__((noinline)) static void beat(uint64_t until) {
    while (jitscope_clock_now() < until)
        sink++;
}

__attribute__((noinline)) static void rest(uint64_t until) {
    while (jitscope_clock_now() < until)
        sink--;
}

int main(int argc, char **argv) {
    if (argc != 2)
        return 2;
    uint64_t period = strtoull(argv[1], NULL, 10) * JITSCOPE_MICROSECOND, start = jitscope_clock_now();
    for (uint64_t time = start; time < start + JITSCOPE_SECOND; time += period) {
        beat(time + period / 4);
        rest(time + period);
    }
    return 0;
}
