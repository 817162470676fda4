/* switches starts|turns COUNT: starts and joins threads that do nothing, or has two threads on one CPU take
 * turns through pipes. Prints the microseconds that each took. */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"

static int there[2], back[2];

static void *do_nothing(void *unused) {
    return unused;
}

static void start_threads(long count) {
    pthread_t thread;
    while (count-- > 0)
        if (pthread_create(&thread, NULL, do_nothing, NULL) != 0 || pthread_join(thread, NULL) != 0)
            abort();
}

static void *answer(void *unused) {
    for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
        continue;
    return unused;
}

static void take_turns(long count) {
    pthread_t thread;
    if (pipe(there) < 0 || pipe(back) < 0 || pthread_create(&thread, NULL, answer, NULL) != 0)
        abort();
    for (char byte = 0; count-- > 0;)
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
            abort();
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET(sched_getcpu(), &here);
    sched_setaffinity(0, sizeof here, &here);
    long count = strtol(argv[2], NULL, 10);
    uint64_t start = jitscope_clock_now();
    (strcmp(argv[1], "starts") == 0 ? start_threads : take_turns)(count);
    printf("%f\n", (double)(jitscope_clock_now() - start) / (double)JITSCOPE_MICROSECOND / (double)count);
    return 0;
}
