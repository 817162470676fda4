/* Spends half its CPU time in threads or processes that live for a moment, and prints what each part took.
 *
 * Usage: short_lives threads|processes COUNT MICROSECONDS
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PART __attribute__((noinline)) static

enum { AT_ONCE = 4 };

static double each;
static _Thread_local volatile unsigned sink;

static double cpu_time(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

__attribute__((always_inline)) static inline void spin(double seconds) {
    for (double end = cpu_time() + seconds; cpu_time() < end;)
        for (int i = 0; i < 20000; i++)
            sink++;
}

PART void first_half(void) {
    spin(each / 2);
}

PART void second_half(void) {
    spin(each / 2);
    sink++;
}

PART void *short_work(void *unused) {
    first_half();
    second_half();
    sink++;
    return unused;
}

PART void long_work(double seconds) {
    spin(seconds);
}

static void run_threads(void) {
    pthread_t threads[AT_ONCE];
    for (size_t i = 0; i < AT_ONCE; i++)
        pthread_create(&threads[i], NULL, short_work, NULL);
    for (size_t i = 0; i < AT_ONCE; i++)
        pthread_join(threads[i], NULL);
}

static void run_processes(void) {
    for (size_t i = 0; i < AT_ONCE; i++)
        if (fork() == 0)
            _exit(short_work(NULL) != NULL);
    while (wait(NULL) > 0)
        continue;
}

static double seconds_used(int who) {
    struct rusage usage;
    getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

int main(int count, char **words) {
    if (count != 4)
        return 2;
    long lives = strtol(words[2], NULL, 10);
    each = strtod(words[3], NULL) / 1e6;
    for (long i = 0; i < lives; i += AT_ONCE)
        (strcmp(words[1], "threads") == 0 ? run_threads : run_processes)();
    double half = (double)lives * each;
    long_work(half);
    printf("short_work %.4f\nfirst_half %.4f\nsecond_half %.4f\nlong_work %.4f\nall %.4f\n", half, half / 2,
           half / 2, half, seconds_used(RUSAGE_SELF) + seconds_used(RUSAGE_CHILDREN));
    return 0;
}
